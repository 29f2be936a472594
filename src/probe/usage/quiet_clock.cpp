#include "probe/usage/quiet_clock.h"

#include <algorithm>

namespace muster {
namespace {

// In CPUs. A process that hangs still has threads that poll, such as those of tqdm and torchrun.
constexpr double kIdleLoad = 0.02;
constexpr double kIdleLoadPerProcess = 0.002;
constexpr double kClearLoad = 0.5;  // Beyond the idle load.
constexpr double kBurstPerSpan = 0.01;
constexpr double kSmallestBurst = 0.03;  // Seconds. The kernel counts in hundredths.
constexpr int kSamplesOfStarvedTask = 3;
constexpr Duration kLatestSample = std::chrono::seconds(2);

double idle_load(int processes) { return kIdleLoad + kIdleLoadPerProcess * processes; }

}  // namespace

bool Activity::shows_work() const {
  return has_moved_data || has_used_gpu ||
         cpu_seconds > (idle_load(processes) + kClearLoad) * to_seconds(length);
}

QuietClock::QuietClock(Duration span)
    : least_burst_(std::max(kBurstPerSpan * to_seconds(span), kSmallestBurst)) {}

void QuietClock::add(const Activity& activity, Duration planned) {
  // A sample that is very late means that the sampler was frozen too, along with its job or
  // machine.
  const Duration length = activity.length > planned + kLatestSample ? planned : activity.length;
  const double idle = idle_load(activity.processes) * to_seconds(length);
  burst_ = std::max(burst_ + activity.cpu_seconds - idle, 0.0);
  // On a crowded machine, a task may want a CPU all the time and get next to none.
  runnable_samples_ =
      activity.is_runnable ? std::min(runnable_samples_ + 1, kSamplesOfStarvedTask) : 0;
  if (activity.shows_work() || burst_ >= least_burst_ ||
      runnable_samples_ == kSamplesOfStarvedTask) {
    note_work();
  } else if (!activity.is_suspended) {
    quiet_time_ += length;
  }
}

void QuietClock::note_work() {
  burst_ = 0;
  quiet_time_ = {};
}

}  // namespace muster
