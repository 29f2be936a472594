#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "model/campaign.h"

namespace muster {

using MetricOf = std::function<std::optional<double>(TaskIndex task)>;

// The mean over those of `tasks` that succeeded and have the metric. Nothing if there are none.
std::optional<double> mean_metric(const Campaign& campaign, std::span<const TaskIndex> tasks,
                                  const MetricOf& metric_of);

// The best of `candidates` that succeeded, or the one at a later `rank`, or none. Tasks that judge
// one checkpoint stand or fall together, by their mean; and a checkpoint that only some of its
// judges could score is chosen only if no other was scored by all, since it may have missed the
// hard ones. The earlier wins a tie.
std::vector<TaskIndex> pick_best(const Campaign& campaign, std::span<const TaskIndex> candidates,
                                 const MetricOf& metric_of, Goal goal, size_t rank = 1);

}  // namespace muster
