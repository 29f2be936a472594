#include "schedule/picking.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace muster {
namespace {

struct ScoredGroup {
  std::vector<TaskIndex> scored;
  double sum = 0;
  bool is_complete = true;

  double mean() const { return sum / static_cast<double>(scored.size()); }

  void add(const Task& task, TaskIndex index, const MetricOf& metric_of) {
    const bool has_finished = has_succeeded(task.progress.state) && !task.progress.is_pruned;
    const auto value = has_finished ? metric_of(index) : std::nullopt;
    is_complete &= value.has_value();
    if (!value) return;
    scored.push_back(index);
    sum += *value;
  }
};

}  // namespace

std::optional<double> mean_metric(const Campaign& campaign, std::span<const TaskIndex> tasks,
                                  const MetricOf& metric_of) {
  ScoredGroup group;
  for (const TaskIndex index : tasks) group.add(campaign.tasks[index], index, metric_of);
  return group.scored.empty() ? std::nullopt : std::optional(group.mean());
}

std::vector<TaskIndex> pick_best(const Campaign& campaign, std::span<const TaskIndex> candidates,
                                 const MetricOf& metric_of, Goal goal, size_t rank) {
  std::map<uint32_t, ScoredGroup> groups;
  for (const TaskIndex index : candidates) {
    const Task& task = campaign.tasks[index];
    groups[task.checkpoint.value_or(index)].add(task, index, metric_of);
  }
  std::vector<const ScoredGroup*> ranking;
  for (const auto& [key, group] : groups) {
    if (!group.scored.empty() && !std::isnan(group.mean())) ranking.push_back(&group);
  }
  std::ranges::stable_sort(ranking, [&](const ScoredGroup* a, const ScoredGroup* b) {
    return a->is_complete != b->is_complete ? a->is_complete
                                            : is_better(a->mean(), b->mean(), goal);
  });
  return rank <= ranking.size() ? ranking[rank - 1]->scored : std::vector<TaskIndex>();
}

}  // namespace muster
