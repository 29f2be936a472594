#include "schedule/forecast/time_left.h"

#include <algorithm>

namespace muster {
namespace {

constexpr size_t kMostLookedAt = 2000;
constexpr double kCentury = 3e9;

std::optional<double> mean_of_steps(const Campaign& campaign, const Forecast& forecast) {
  double sum = 0;
  double count = 0;
  for (StepIndex step = 0; step < campaign.steps.size(); ++step) {
    if (const auto time = forecast.time_of(step, campaign.steps[step].expected_params)) {
      sum += to_seconds(time->typical);
      ++count;
    }
  }
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

}  // namespace

std::optional<Duration> time_left(const Campaign& campaign, const Forecast& forecast,
                                  const WorkInHand& work) {
  const std::optional<double> mean = mean_of_steps(campaign, forecast);
  if (!mean || !(work.parallelism > 0)) return std::nullopt;
  const auto seconds = [&](const std::optional<Forecast::Time>& time) {
    return time ? to_seconds(time->typical) : *mean;
  };

  double sum = 0;
  double longest = 0;  // One task cannot be shared out.
  const auto add = [&](double each, double count) {
    sum += each * count;
    if (count > 0) longest = std::max(longest, each);
  };
  const size_t stride = (campaign.tasks.size() - work.first_unfinished) / kMostLookedAt + 1;
  for (size_t first = work.first_unfinished; first < campaign.tasks.size(); first += stride) {
    // Not always the first of a stride, which would fall in with the sweep's own period.
    const size_t count = std::min(stride, campaign.tasks.size() - first);
    const auto task = static_cast<TaskIndex>(first + (mixed(0, first) >> 32) % count);
    if (campaign.tasks[task].is_unfinished() && !work.running.contains(task))
      add(seconds(forecast.time_of(task)), static_cast<double>(count));
  }
  for (StepIndex step = 0; step < work.tasks_to_come.size(); ++step) {
    add(seconds(forecast.time_of(step, campaign.steps[step].expected_params)),
        static_cast<double>(work.tasks_to_come[step]));
  }
  // A task that is overdue is not about to end.
  for (const auto& [task, elapsed] : work.running)
    add(std::max(seconds(forecast.time_of(task)) - to_seconds(elapsed), to_seconds(elapsed) / 10),
        1);
  return std::chrono::ceil<std::chrono::seconds>(
      std::chrono::duration<double>(std::min(std::max(sum / work.parallelism, longest), kCentury)));
}

}  // namespace muster
