// Analysing and tabulating, as `muster run` and `jube run -r` do it after the last workpackage.
#pragma once

#include <string>

#include "formats/jube/results/analysis.h"

namespace muster::cli::jube_cli {

// Both print their warnings, and store what they make unless JUBE wrote the run.
jube::Analysis analyse_anew(const jube::Run& run);
std::string results_of(const jube::Run& run, const jube::Analysis& analysis);

}  // namespace muster::cli::jube_cli
