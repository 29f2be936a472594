#include "schedule/picking.h"

#include <cmath>
#include <map>

namespace muster {
namespace {

struct Entrant {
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
  Entrant entrant;
  for (const TaskIndex index : tasks) entrant.add(campaign.tasks[index], index, metric_of);
  return entrant.scored.empty() ? std::nullopt : std::optional(entrant.mean());
}

std::vector<TaskIndex> pick_best(const Campaign& campaign, std::span<const TaskIndex> candidates,
                                 const MetricOf& metric_of, Goal goal) {
  std::map<uint32_t, Entrant> entrants;
  for (const TaskIndex index : candidates) {
    const Task& task = campaign.tasks[index];
    entrants[task.checkpoint.value_or(index)].add(task, index, metric_of);
  }
  const Entrant* best = nullptr;
  for (const auto& [key, entrant] : entrants) {
    if (entrant.scored.empty() || std::isnan(entrant.mean())) continue;
    if (best == nullptr || (entrant.is_complete && !best->is_complete) ||
        (entrant.is_complete == best->is_complete &&
         is_better(entrant.mean(), best->mean(), goal))) {
      best = &entrant;
    }
  }
  return best != nullptr ? best->scored : std::vector<TaskIndex>();
}

}  // namespace muster
