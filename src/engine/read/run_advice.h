// Advice on a run: the advice on its tasks, with like findings taken together.
#pragma once

#include "advice/summary.h"
#include "engine/read/run_view.h"

namespace muster {

// Reads at most `most_per_step` traces of each step.
RunAdvice advise_on_run(RunView& view, const Selection& selection, int64_t most_per_step);

}  // namespace muster
