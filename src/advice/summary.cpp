#include "advice/summary.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

namespace muster {
namespace {

void add_known(const Samples& samples, double& sum, double& count) {
  for (const float value : samples) {
    if (std::isnan(value)) continue;
    sum += value;
    ++count;
  }
}

}  // namespace

void RunAdvice::add(const Judged& task, const Trace& trace, const Advice& advice) {
  const std::string& name = task.step;
  for (const GpuTrace& gpu : trace.gpus) {
    GpuMeans& means = gpus_[gpu.index];
    means.samples += static_cast<int64_t>(gpu.sample_count);
    add_known(gpu.util, means.util_sum, means.util_count);
    add_known(gpu.memory_mib, means.memory_sum, means.memory_count);
  }
  for (const std::string& caveat : advice.caveats) note(fmt::format("step '{}' {}", name, caveat));
  if (advice.is_too_short) {
    ++too_short_;
    return;
  }

  auto step = std::ranges::find(steps_, name, &Step::name);
  if (step == steps_.end()) step = steps_.insert(step, {name});
  ++step->judged;
  for (const Finding& finding : advice.findings)
    step->findings[finding.id].push_back({task.task, task.began, finding});
}

void RunAdvice::note(std::string text) {
  if (std::ranges::find(notes, text) == notes.end()) notes.push_back(std::move(text));
}

std::vector<RunAdvice::Group> RunAdvice::groups() const {
  std::vector<Group> all;
  for (const Step& step : steps_) {
    const auto first = static_cast<ptrdiff_t>(all.size());
    for (const auto& entry : step.findings) {
      auto found = entry.second;
      Group& group = all.emplace_back(Group{.step = step.name, .judged = step.judged});
      std::vector<TimedPrize> prizes;
      for (const auto& [task, began, finding] : found) {
        if (!group.tasks.empty() && group.tasks.back() == task) continue;
        group.tasks.push_back(task);
        if (finding.prize) prizes.push_back({began, *finding.prize});
      }
      std::ranges::stable_sort(found, {}, [](const Found& one) { return one.finding.severity; });
      group.typical = found[found.size() / 2].finding;
      // Like findings may have other cures, and the prize must be that of the one that is shown.
      const std::optional<Prize>& shown = group.typical.prize;
      std::erase_if(prizes, [&](const TimedPrize& one) {
        return !shown || (one.prize.at_once > 1) != (shown->at_once > 1);
      });
      group.typical.prize = prize_of_all(std::move(prizes));
    }
    std::stable_sort(all.begin() + first, all.end(), [](const Group& a, const Group& b) {
      return std::pair(a.tasks.size(), a.typical.severity) >
             std::pair(b.tasks.size(), b.typical.severity);
    });
  }
  return all;
}

int64_t RunAdvice::judged() const {
  int64_t count = 0;
  for (const Step& step : steps_) count += step.judged;
  return count;
}

}  // namespace muster
