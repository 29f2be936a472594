"""Stands in for a trainer: takes GPU memory for a model and a batch, and ends."""

import argparse
import ctypes
import sys

MODEL_BYTES = 2 << 30
BYTES_PER_PIXEL = 4096
OUT_OF_MEMORY = 2

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--pixels", type=int, required=True, help="the side of an image")
parser.add_argument("--batch", type=int, required=True)
args = parser.parse_args()


def check(status: int) -> None:
    if status != 0:
        sys.exit("CUDA out of memory" if status == OUT_OF_MEMORY else f"CUDA error {status}")


cuda = ctypes.CDLL("libcuda.so.1")
device, context, memory = ctypes.c_int(), ctypes.c_void_p(), ctypes.c_uint64()
size = MODEL_BYTES + args.batch * args.pixels**2 * BYTES_PER_PIXEL
check(cuda.cuInit(0))
check(cuda.cuDeviceGet(ctypes.byref(device), 0))
check(cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), device))
check(cuda.cuCtxSetCurrent(context))
check(cuda.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(size)))
