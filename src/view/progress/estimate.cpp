#include "view/progress/estimate.h"

#include <algorithm>

namespace muster {

std::optional<Duration> time_left(std::span<const StepWork> steps, double parallelism) {
  int64_t samples = 0;
  Duration sampled{};
  for (const StepWork& step : steps) {
    samples += step.samples;
    sampled += step.sampled;
  }
  if (samples == 0 || !(parallelism > 0)) return std::nullopt;

  double work = 0;
  double longest = 0;  // The last task cannot be shared out.
  for (const StepWork& step : steps) {
    const double mean =
        to_seconds(step.samples > 0 ? step.sampled / step.samples : sampled / samples);
    work += mean * static_cast<double>(step.pending);
    if (step.pending > 0) longest = std::max(longest, mean);
    for (const Duration elapsed : step.running) {
      // A task that is overdue is not about to end.
      const double left = std::max(mean - to_seconds(elapsed), to_seconds(elapsed) / 10);
      work += left;
      longest = std::max(longest, left);
    }
  }
  constexpr double kCentury = 3e9;
  const double seconds = std::min(std::max(work / parallelism, longest), kCentury);
  return std::chrono::ceil<std::chrono::seconds>(std::chrono::duration<double>(seconds));
}

}  // namespace muster
