#include "worker/supervisor/gpu_overflow.h"

#include <gtest/gtest.h>

#include "os/file.h"
#include "scratch_folder.h"

namespace muster {
namespace {

bool after(const std::string& words, bool (*tells)(const std::string&)) {
  const ScratchFolder folder;
  os::write_file(folder.path() + "/stderr.log", words + "\n" + std::string(4000, '.'));
  return tells(folder.path());
}

TEST(LastWords, EachLibrarysWordsForAFullCardAreKnown) {
  for (const char* words : {
           "ValueError: No available memory for the cache blocks. Try increasing",
           ("Free memory on device cuda:0 (2.6/80.0 GiB) on startup is less than desired GPU "
            "memory "
            "utilization (0.9, 72.0 GiB)."),
           "5.5 GiB KV cache is needed, which is larger than the available KV cache memory",
           "is larger than the maximum number of tokens that can be stored in KV cache (3664)",
           "cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED",
           "RESOURCE_EXHAUSTED: Failed to allocate request for 8.00GiB (8589934592B) on device",
           "RuntimeError: Triton Error [CUDA]: out of memory",
           "NCCL WARN Cuda failure 2 'out of memory'",
           "Last error:\nFailed to CUDA calloc async 608 bytes",
           "ResourceExhaustedError: {{function_node x}} failed to allocate memory [Op:Mul]",
           "Node: 'model/conv'\nfailed to allocate memory\n\t [[{{node model/conv}}]]",
           "InternalError: Failed copying input tensor: Dst tensor is not initialized.",
       }) {
    EXPECT_TRUE(after(words, ran_out_of_gpu_memory)) << words;
    EXPECT_FALSE(after(words, tells_of_gpu_fault)) << words;
  }
}

TEST(LastWords, OtherShortagesAreNotAFullCard) {
  for (const char* words : {
           "cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED",
           "OutOfResources: out of resource: shared memory, Required: 131072",
           "NCCL WARN Failed to CUDA host alloc 4096 bytes",
           "RESOURCE_EXHAUSTED: Quota exceeded",
           "NoMemoryError: failed to allocate memory",
       }) {
    EXPECT_FALSE(after(words, ran_out_of_gpu_memory)) << words;
  }
}

TEST(LastWords, AFaultOfTheCardIsToldFromOneOfTheProgram) {
  EXPECT_TRUE(after("CUDA error: uncorrectable ECC error encountered", tells_of_gpu_fault));
  EXPECT_FALSE(after("CUDA error: an illegal memory access was encountered", tells_of_gpu_fault));
}

}  // namespace
}  // namespace muster
