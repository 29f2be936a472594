#include "worker/supervisor/last_words.h"

#include <gtest/gtest.h>

#include "os/file.h"
#include "scratch_folder.h"

namespace muster {
namespace {

LastWords after(const std::string& words) {
  const ScratchFolder folder;
  os::write_file(folder.path() + "/stderr.log", words + "\n" + std::string(4000, '.'));
  return last_words_in(folder.path());
}

TEST(FailedTask, EachLibrarysWordsForAFullCardAreKnown) {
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
    EXPECT_TRUE(after(words).gpu_is_full) << words;
    EXPECT_FALSE(after(words).gpu_is_faulty) << words;
  }
}

TEST(FailedTask, OtherShortagesAreNotAFullCard) {
  for (const char* words : {
           "cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED",
           "OutOfResources: out of resource: shared memory, Required: 131072",
           "NCCL WARN Failed to CUDA host alloc 4096 bytes",
           "RESOURCE_EXHAUSTED: Quota exceeded",
           "NoMemoryError: failed to allocate memory",
       }) {
    EXPECT_FALSE(after(words).gpu_is_full) << words;
  }
}

TEST(FailedTask, AFaultOfTheCardIsToldFromOneOfTheProgram) {
  EXPECT_TRUE(after("CUDA error: uncorrectable ECC error encountered").gpu_is_faulty);
  EXPECT_FALSE(after("CUDA error: an illegal memory access was encountered").gpu_is_faulty);
}

TEST(FailedTask, APortInUseIsNoMatterOfTheCard) {
  const LastWords words = after("DistNetworkError: port: 29500, code: -98, name: EADDRINUSE");
  EXPECT_TRUE(words.port_is_taken);
  EXPECT_FALSE(words.gpu_is_full || words.gpu_is_faulty);
}

}  // namespace
}  // namespace muster
