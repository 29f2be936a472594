// Takes stale tasks as current, on the user's word that what has changed does not matter.
#pragma once

#include <string>

#include "engine/read/run_view.h"
#include "engine/run/open_run.h"

namespace muster {

// `view` must have been opened after `run`. A task that has only inherited its staleness is left
// alone, and is current once what it needs is. Gives how many were accepted.
int64_t accept_tasks(OpenRun& run, RunView& view, const Selection& selection,
                     const std::string& note);

// Stores the view's verdicts.
void save_verdicts(OpenRun& run, RunView& view);

}  // namespace muster
