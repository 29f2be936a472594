#include "view/results/caveats.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"

namespace muster {

void Caveats::Tasks::add(TaskId id, const std::string& words) {
  if (count++ == 0) first = fmt::format("task {}: {}", id, words);
}

void Caveats::add(const TaskView& task) {
  const TaskRecord& record = task.record;
  if (record.is_stale()) stale_.add(record.id, record.stale_reason());
  if (record.reason.starts_with(kLostCheckpoint)) lost_checkpoints_.add(record.id, record.reason);
  if (record.progress.state == State::kDone && !record.reason.empty())
    remarks_.add(record.id, record.reason);
  if (record.progress.has_result() && !record.code.empty()) ++codes_[record.step][record.code];
  if (!record.metrics) return;
  const auto is_of_log = [](const std::string& text) {
    return text.starts_with(MetricValues::kOfLog);
  };
  const auto unread = std::ranges::find_if(record.metrics->problems, is_of_log);
  if (unread != record.metrics->problems.end())
    unread_logs_.add(record.id, unread->substr(MetricValues::kOfLog.size()));
  if (record.progress.state != State::kDone) return;
  ++finished_[record.step];
  for (const MetricSpec& spec : task.kind.metrics) {
    Gap& gap = gaps_[{record.step, spec.name}];
    const bool has_it = record.metrics->find(spec.name).has_value();
    gap.having += has_it ? 1 : 0;
    gap.is_logged = spec.logged == spec.name;
    if (has_it || gap.lacking++ > 0) continue;
    std::string cause = "nothing matched";
    for (const std::string& problem : record.metrics->problems) {
      if (problem.starts_with(spec.name + ": ")) cause = problem.substr(spec.name.size() + 2);
    }
    gap.cause = fmt::format("in task {}, {}", record.id, cause);
  }
}

bool Caveats::has_mixed_code() const {
  return std::ranges::any_of(codes_, [](const auto& step) { return step.second.size() > 1; });
}

std::vector<std::string> Caveats::sentences() const {
  std::vector<std::string> all;
  if (stale_.count > 0) {
    all.push_back(
        fmt::format("{} stale ({})", count_of(stale_.count, "task is", "tasks are"), stale_.first));
  }
  if (lost_checkpoints_.count > 0) {
    all.push_back(fmt::format("{} no score ({})",
                              count_of(lost_checkpoints_.count, "task has", "tasks have"),
                              lost_checkpoints_.first));
  }
  if (remarks_.count > 0) {
    all.push_back(fmt::format("{} a note ({})",
                              count_of(remarks_.count, "finished task has", "finished tasks have"),
                              remarks_.first));
  }
  for (const auto& [step, codes] : codes_) {
    if (codes.size() < 2) continue;
    std::vector<std::string> parts;
    for (const auto& [code, count] : codes)
      parts.push_back(fmt::format("{} ran {}", with_commas(count), code));
    all.push_back(fmt::format("the tasks of '{}' ran different code: {}", step, some_of(parts)));
  }
  if (unread_logs_.count > 0) {
    all.push_back(fmt::format("{} a log that was not read in full ({})",
                              count_of(unread_logs_.count, "task has", "tasks have"),
                              unread_logs_.first));
  }
  std::map<std::string, std::vector<std::string>> partly_logged;  // By step.
  for (const auto& [whose, gap] : gaps_) {
    if (gap.lacking == 0 && gap.is_logged && gap.having < finished_.at(whose.first))
      partly_logged[whose.first].push_back("'" + whose.second + "'");
    if (gap.lacking == 0) continue;
    all.push_back(fmt::format("the metric '{}' is missing from {} of {} of '{}': {}", whose.second,
                              with_commas(gap.lacking),
                              count_of(gap.having + gap.lacking, "finished task"), whose.first,
                              gap.cause));
  }
  for (const auto& [step, names] : partly_logged)
    all.push_back(
        fmt::format("only some finished tasks of '{}' have logged {}", step, some_of(names)));
  return all;
}

}  // namespace muster
