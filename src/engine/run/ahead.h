// Which tasks a queue can be given before they are ready, so that a run can finish with no runner.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "model/task_source.h"
#include "worker/executor.h"

namespace muster {

// The unfinished tasks that a waiting task needs, if a queue can do the waiting: `is_submitted`
// must hold for all of them, and nothing that they do may change the task's command.
std::optional<std::vector<Need>> needs_for_queue(
    const Campaign& campaign, TaskSource& source, const Task& task,
    const std::function<bool(TaskIndex)>& is_submitted);

// Whether a task that waits in a queue would go by an earlier attempt of a task that it needs.
bool needs_task_that_runs_anew(const Campaign& campaign, const Task& task);

}  // namespace muster
