// The tasks of other steps that one task sees, after any `pick`.
#pragma once

#include <vector>

#include "formats/native/outline.h"
#include "model/task_source.h"

namespace muster::native {

// Whether a link's tasks are known only once other tasks have run.
bool is_open_ended(const Link& link, const Outline& outline);

// The tasks for each of the step's links that is open-ended, and none for the others. Throws
// NothingToDo where the task is left with nothing to work on.
std::vector<std::vector<TaskIndex>> open_ended_tasks(const Campaign& campaign,
                                                     const Outline& outline, const Task& task,
                                                     const Launch& launch);

}  // namespace muster::native
