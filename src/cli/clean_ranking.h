// Which tasks `muster clean --keep-best` takes for the best, and which for beaten.
#pragma once

#include <string>
#include <vector>

#include "engine/clean/task_graph.h"
#include "view/results/options.h"

namespace muster::cli {

// A setting is ranked as a search's trial is: by the mean over its seeds, once all of them have a
// value, and in a follower by each seed's best checkpoint.
struct Ranking {
  TaskIds best;
  TaskIds beaten;                  // By as many settings as are to be kept.
  TaskIds unranked;                // The other tasks of the steps that have the metric.
  std::vector<std::string> lines;  // For people: how each step was ranked, and its best settings.
};

// The metric that the campaign itself calls the one to go by. Empty if it names none.
std::string stated_metric(const RunView& view);

// The settings with a task among `selected` compete, or else those that came from one. `options`
// may have "goal", "per" and "seeds". Throws UsageError for a metric that is unknown or has no
// goal.
Ranking rank_tasks(RunView& view, const TaskGraph& graph, const TaskIds& selected,
                   const std::string& metric, int64_t count, const ResultOptions& options);

}  // namespace muster::cli
