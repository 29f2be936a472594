// A run's past, which a RunView does not have: it knows only each task's latest attempt.
#pragma once

#include <string>

#include "engine/read/run_view.h"
#include "probe/provenance/history.h"

namespace muster {

// Every attempt of the tasks that `query` selects. The history must not outlive the view.
RunHistory read_history(RunView& view, RunView::Query query);

// Writes what makes `copy` a run folder that every command can read, without the tasks' folders.
// Works while the run goes on.
void copy_bookkeeping(const RunFolder& run, const RunFolder& copy);

}  // namespace muster
