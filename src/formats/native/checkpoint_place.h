#pragma once

#include "formats/native/task_scope.h"

namespace muster::native {

// Works out a follower's `files` and `ready`. They see what the followed task's command sees, also
// under that step's name. Throws Mistake, as does `marker_of`, which must not outlive what
// `context` refers to.
CheckpointPlace make_checkpoint_place(const Context& context, StepIndex follower, TaskIndex writer);

}  // namespace muster::native
