#include "advice/prize.h"

#include <algorithm>
#include <cmath>
#include <queue>

#include <fmt/core.h>

#include "base/strings.h"

namespace muster {
namespace {

constexpr double kLeastGain = 1.2;

std::string rough_time(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", std::max(seconds, 1.0));
  if (seconds < 100 * 60) return fmt::format("{:.0f} min", seconds / 60);
  const double hours = seconds / 3600;
  return hours < 10 ? fmt::format("{:.2g} h", hours) : fmt::format("{:.0f} h", hours);
}

// Each task in its turn takes the lane that is free first.
double time_in_lanes(const std::vector<TimedPrize>& tasks, double lanes) {
  std::priority_queue<double, std::vector<double>, std::greater<>> ends;
  double last = 0;
  for (const TimedPrize& task : tasks) {
    double start = 0;
    if (static_cast<double>(ends.size()) >= lanes) {
      start = ends.top();
      ends.pop();
    }
    ends.push(start + task.prize.possible);
    last = std::max(last, start + task.prize.possible);
  }
  return last;
}

}  // namespace

std::string Prize::text() const {
  if (seconds < kLeastGain * possible || rough_time(seconds) == rough_time(possible)) return "";
  return fmt::format("{} would end in about {} at best, not {}",
                     tasks == 1 ? "it" : "these " + count_of(tasks, "task"), rough_time(possible),
                     rough_time(seconds));
}

std::optional<Prize> prize_of_all(std::vector<TimedPrize> tasks) {
  if (tasks.empty()) return std::nullopt;
  std::ranges::stable_sort(tasks, {}, &TimedPrize::began);
  Prize all{.tasks = static_cast<int>(tasks.size())};
  Prize least = tasks.front().prize;
  double work = 0;
  double covered_to = tasks.front().began;
  for (const auto& [began, prize] : tasks) {
    work += prize.seconds;
    all.seconds += std::max(began + prize.seconds - std::max(began, covered_to), 0.0);
    covered_to = std::max(covered_to, began + prize.seconds);
    least.at_once = std::min(least.at_once, prize.at_once);
    least.most_by_cpus = std::min(least.most_by_cpus, prize.most_by_cpus);
  }
  // Some lanes stand empty at the end, so their number is rounded up.
  const double lanes = std::max(std::ceil(work / all.seconds - 0.05), 1.0);
  all.possible = time_in_lanes(
      tasks, std::max(std::min(lanes * least.at_once, std::floor(least.most_by_cpus)), lanes));
  return all;
}

}  // namespace muster
