// Makes a task's command from its step's `run`, `setup`, `env`, `cwd` and `inputs`.
#pragma once

#include "formats/native/task_scope.h"

namespace muster::native {

// Without a launch, a hole that depends on one is left as it was written. Throws Mistake.
Command make_command(const Context& context, const Task& task, const Launch* launch);

// Reports the holes that stand where no value could be made safe.
void check_quoting(const StepSpec& step, Diagnostics& diagnostics);

}  // namespace muster::native
