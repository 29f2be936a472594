// Keeps a task from running without outputs that `muster clean` has removed.
#pragma once

#include <optional>
#include <string>

#include "engine/plan/launch_options.h"
#include "model/task_source.h"

namespace muster {

// For a plan that is otherwise complete. It is an error if a task would give up its result for a
// new attempt that cannot start, and a warning for any other task.
void check_cleaned_needs(const Campaign& campaign, TaskSource& source, const MetricLookup& metric,
                         const LaunchOptions& options, Diagnostics& diagnostics);

// Why a task whose turn has come cannot start. A cleaning may have followed the plan.
std::optional<std::string> lack_of_cleaned_outputs(const Campaign& campaign, TaskSource& source,
                                                   const MetricLookup& metric, const Task& task);

}  // namespace muster
