"""A PyTorch program that does what its arguments say, such as `hold 4 compute 10`."""

import itertools
import sys
import time
from pathlib import Path

import torch

held = []
square = torch.randn(4096, 4096, device="cuda")


def burst():
    for _ in range(8):
        square @ square
    torch.cuda.synchronize()


def repeat(step, seconds):
    limit = time.monotonic() + float(seconds)
    while time.monotonic() < limit:
        step()


def hold(gibibytes):
    held.append(torch.zeros(int(float(gibibytes) * 2**30), dtype=torch.uint8, device="cuda"))


def starved_burst():
    sum(itertools.repeat(1, 20_000_000))
    burst()


def wait_for(name):
    while not Path(name).exists():
        time.sleep(0.02)


VERBS = {
    "hold": hold,
    "compute": lambda seconds: repeat(burst, seconds),
    "starve": lambda seconds: repeat(starved_burst, seconds),
    "rest": lambda seconds: time.sleep(float(seconds)),
    "touch": lambda name: Path(name).touch(),
    "wait-for": wait_for,
}

for verb, argument in zip(sys.argv[1::2], sys.argv[2::2]):
    VERBS[verb](argument)
