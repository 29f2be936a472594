// Memory that depends on the attempt, as in `memory: "{{ 4 * attempt }}G"`.
#pragma once

#include "model/task_source.h"

namespace muster {

// Gives the task the kind that reserves what its next attempt asks for. Gives whether that is
// another kind than before. Throws Error if the campaign has no size for that attempt.
bool size_next_attempt(Campaign& campaign, TaskSource& source, Task& task);

}  // namespace muster
