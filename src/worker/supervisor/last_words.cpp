#include "worker/supervisor/last_words.h"

#include <algorithm>
#include <array>
#include <span>

#include <fmt/core.h>

#include "os/file.h"

namespace muster {
namespace {

struct Sign {
  std::string_view text;
  int64_t reach;  // How far from the log's end the text still counts.
};

// Launchers such as torchrun print a great deal after the error itself. A text that also appears as
// a mere warning has to be nearly the last word.
constexpr int64_t kFar = 128 << 10;
constexpr int64_t kNear = 1 << 10;

constexpr auto kMemorySigns = std::to_array<Sign>({
    // PyTorch and CuPy
    {"CUDA out of memory", kFar},
    {"CUDA error: out of memory", kFar},
    {"torch.OutOfMemoryError", kFar},
    {"cuda.memory.OutOfMemoryError", kFar},
    // TensorFlow
    {"OOM when allocating tensor", kFar},
    {"failed to allocate memory [Op:", kFar},
    {"failed to allocate memory\n\t [[", kFar},
    {"RESOURCE_EXHAUSTED: failed to allocate memory", kFar},
    {"Dst tensor is not initialized", kFar},
    // XLA
    {"RESOURCE_EXHAUSTED: Out of memory", kFar},
    {"RESOURCE_EXHAUSTED: Failed to allocate request for", kFar},
    // vLLM
    {"No available memory for the cache blocks", kFar},
    {"is less than desired GPU memory utilization", kFar},
    {"larger than the available KV cache memory", kFar},
    {"tokens that can be stored in KV cache", kFar},
    // Triton. Its "out of resource: shared memory" is about a kernel, and no room would help.
    {"Triton Error [CUDA]: out of memory", kFar},
    // NCCL
    {"Cuda failure 2 'out of memory'", kFar},
    {"Cuda failure 'out of memory'", kFar},
    {"Failed to CUDA calloc", kFar},
    {"Failed to CUDA malloc", kFar},
    // CUDA, cuBLAS, and cuDNN before and since version 9
    {"cudaErrorMemoryAllocation", kFar},
    {"CUDA_ERROR_OUT_OF_MEMORY", kNear},
    {"CUBLAS_STATUS_ALLOC_FAILED", kFar},
    {"CUDNN_STATUS_ALLOC_FAILED", kFar},
    {"CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED", kFar},
});

constexpr auto kFaultSigns = std::to_array<Sign>({
    {"uncorrectable ECC error", kFar},
    {"CUDA_ERROR_ECC_UNCORRECTABLE", kFar},
    {"uncorrectable NVLink error", kFar},
    {"CUDA-capable device(s) is/are busy or unavailable", kFar},
    {"CUDA-capable devices are busy or unavailable", kFar},
});

constexpr auto kPortSigns = std::to_array<Sign>({
    {"Address already in use", kFar},
    {"EADDRINUSE", kFar},
});

bool has_sign(std::string_view tail, std::span<const Sign> signs) {
  return std::ranges::any_of(signs, [&](const Sign& sign) {
    return tail.find(sign.text, std::max<int64_t>(std::ssize(tail) - sign.reach, 0)) !=
           std::string::npos;
  });
}

}  // namespace

LastWords last_words_in(const std::string& dir) {
  LastWords words;
  for (const char* log : {"/stderr.log", "/stdout.log"}) {
    const std::string tail = os::read_tail(dir + log, kFar);
    words.gpu_is_full |= has_sign(tail, kMemorySigns);
    words.gpu_is_faulty |= has_sign(tail, kFaultSigns);
    words.port_is_taken |= has_sign(tail, kPortSigns);
  }
  return words;
}

std::string overflow_reason(bool was_alone, int exit_code) {
  return fmt::format(
      "out of GPU memory {} (exit code {})",
      was_alone ? "with the card to itself, so it does not fit this card" : "on a shared card",
      exit_code);
}

std::string small_card_reason(int exit_code) {
  return fmt::format("out of GPU memory on one of the smaller cards (exit code {})", exit_code);
}

}  // namespace muster
