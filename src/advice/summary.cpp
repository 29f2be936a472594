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

void RunAdvice::add(const std::string& name, TaskId task, const Trace& trace,
                    const Advice& advice) {
  for (const GpuTrace& gpu : trace.gpus) {
    GpuMeans& means = gpus_[gpu.index];
    means.samples += static_cast<int64_t>(gpu.sample_count);
    add_known(gpu.util, means.util_sum, means.util_count);
    add_known(gpu.memory_mib, means.memory_sum, means.memory_count);
  }
  for (const std::string& caveat : advice.caveats) note(fmt::format("step '{}' {}", name, caveat));
  if (advice.is_too_short) return add_too_short();

  auto step = std::ranges::find(steps_, name, &Step::name);
  if (step == steps_.end()) step = steps_.insert(step, {name});
  ++step->judged;
  for (const Finding& finding : advice.findings)
    step->findings[finding.id].emplace_back(task, finding);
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
      for (const auto& [task, finding] : found) {
        if (group.tasks.empty() || group.tasks.back() != task) group.tasks.push_back(task);
      }
      std::ranges::stable_sort(found, {}, [](const auto& one) { return one.second.severity; });
      group.typical = found[found.size() / 2].second;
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
