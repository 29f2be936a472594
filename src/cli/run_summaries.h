// The user's runs, for a list of them.
#pragma once

#include <vector>

#include "store/run_folder.h"
#include "view/results/run_summary.h"

namespace muster::cli {

// The registered runs and those under ./runs, each once, the last launched first.
std::vector<RunFolder> all_runs();

// Prints nothing and changes nothing. A run that cannot be read gives a summary that says so.
RunSummary summary_of(const RunFolder& folder);

}  // namespace muster::cli
