#include "model/campaign.h"

#include <algorithm>

#include "base/strings.h"

namespace muster {

bool Campaign::has_active_judge(const Checkpoint& checkpoint) const {
  return std::ranges::any_of(
      checkpoint.judges, [&](TaskIndex judge) { return is_active(tasks[judge].progress.state); });
}

std::string Campaign::origin_of(const Checkpoint& checkpoint) const {
  if (checkpoint.path.starts_with('/')) return checkpoint.path;
  return dir_of(tasks[checkpoint.writer]) + "/" + checkpoint.path;
}

std::string Campaign::file_of(const Checkpoint& checkpoint) const {
  if (!checkpoint.is_kept) return origin_of(checkpoint);
  return fmt::format("{}/kept/{}/{}/{}/{}", run_dir, steps[checkpoint.follower].name,
                     tasks[checkpoint.writer].id, checkpoint.number,
                     checkpoint.path.substr(checkpoint.path.rfind('/') + 1));
}

std::string Campaign::source_of(const Checkpoint& checkpoint) const {
  return checkpoint.is_held ? held_file_of(checkpoint) : file_of(checkpoint);
}

// The path keeps the names of the folders above the checkpoint, up to the writer's own, since
// programs go by those too.
std::string Campaign::held_file_of(const Checkpoint& checkpoint) const {
  std::vector<std::string_view> names;
  const std::string origin = origin_of(checkpoint);
  for (const std::string_view part : split(origin, '/')) {
    if (part == ".." && !names.empty()) names.pop_back();
    if (!part.empty() && part != "." && part != "..") names.push_back(part);
  }
  const bool is_own = !checkpoint.path.starts_with('/') && !checkpoint.path.starts_with("..");
  const size_t depth = is_own ? split(checkpoint.path, '/').size() + 1 : 2;
  return fmt::format(
      "{}/{}/{}", held_folder_of(checkpoint.writer, checkpoint.follower), checkpoint.number,
      join({names.end() - static_cast<ptrdiff_t>(std::min(depth, names.size())), names.end()},
           "/"));
}

std::string Campaign::held_folder_of(TaskIndex writer, StepIndex follower) const {
  return fmt::format("{}/.muster/held/{}/{}", run_dir, steps[follower].name, tasks[writer].id);
}

KindIndex Campaign::intern(Kind kind) {
  Digester digester;
  digester.add(steps[kind.step].name).add(kind.retries).add(kind.priority);
  digester.add(kind.time_limit.value_or(Duration(-1)).count()).add(digest_of(kind.metrics));
  for (const MetricSpec& metric : kind.metrics)
    digester.add(metric.goal ? static_cast<uint64_t>(*metric.goal) : 2);
  for_each_number({kind.request},
                  [&](std::string_view field, int64_t number) { digester.add(field).add(number); });
  for (const std::string& card : kind.request.gpu.cards) digester.add(card);
  if (kind.saves) {
    digester.add(kind.saves->signal).add(kind.saves->grace.count()).add(kind.saves->exit_code);
  }
  if (kind.stall_limit) digester.add("stall").add(kind.stall_limit->count());
  if (kind.first_memory) digester.add("first_memory").add(kind.first_memory->count);
  kind.id = digester.value();
  const auto [place, is_new] = kind_by_id_.emplace(kind.id, kinds.size());
  if (is_new) kinds.push_back(std::move(kind));
  return place->second;
}

uint64_t digest_of(const std::vector<MetricSpec>& metrics, bool with_goals) {
  Digester digester;
  for (const MetricSpec& metric : metrics) {
    digester.add(metric.name).add(metric.pattern).add(metric.json).add(metric.file);
    digester.add(metric.unit).add(name_of(metric.reduce));
    digester.add(with_goals && metric.goal == Goal::kMax ? 1 : 0)
        .add(metric.spans_attempts ? 1 : 0);
    if (!metric.formula.empty()) digester.add(metric.formula);
    if (metric.may_be_text) digester.add(1);
    if (!metric.logged.empty()) digester.add(metric.logged).add(metric.has_own_file ? 1 : 0);
    if (!metric.at.empty()) digester.add(metric.at).add(static_cast<uint64_t>(metric.at_goal));
  }
  return digester.value();
}

}  // namespace muster
