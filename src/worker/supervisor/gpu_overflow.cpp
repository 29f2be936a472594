#include "worker/supervisor/gpu_overflow.h"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "os/file.h"

namespace muster {
namespace {

struct Sign {
  std::string_view text;
  int64_t reach;  // How far from the log's end the text still counts.
};

// Launchers such as torchrun print a great deal after the error itself. The last sign also appears
// as a mere warning, and so has to be nearly the last word.
constexpr int64_t kFar = 128 << 10;
constexpr std::array<Sign, 10> kSigns = {{
    {"CUDA out of memory", kFar},
    {"CUDA error: out of memory", kFar},
    {"OOM when allocating tensor", kFar},
    {"RESOURCE_EXHAUSTED: Out of memory", kFar},
    {"cudaErrorMemoryAllocation", kFar},
    {"CUBLAS_STATUS_ALLOC_FAILED", kFar},
    {"CUDNN_STATUS_ALLOC_FAILED", kFar},
    {"cuda.memory.OutOfMemoryError", kFar},
    {"torch.OutOfMemoryError", kFar},
    {"CUDA_ERROR_OUT_OF_MEMORY", 1 << 10},
}};

bool ends_with_sign(const std::string& path) {
  const os::Fd file = os::try_open(path, O_RDONLY | O_NONBLOCK);
  const int64_t size = os::size_of(file.get());
  const std::string tail = os::read_at(file.get(), std::max<int64_t>(size - kFar, 0), kFar);
  return std::ranges::any_of(kSigns, [&](const Sign& sign) {
    return tail.find(sign.text, std::max<int64_t>(std::ssize(tail) - sign.reach, 0)) !=
           std::string::npos;
  });
}

}  // namespace

bool ran_out_of_gpu_memory(const std::string& dir) {
  return ends_with_sign(dir + "/stderr.log") || ends_with_sign(dir + "/stdout.log");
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
