// Results as people read them: rounded, and a table for each step.
#pragma once

#include <vector>

#include "view/results/results.h"
#include "view/text/sheet.h"

namespace muster {

// A sheet for each step that has rows, with a title if the run has several steps. The best value of
// each metric is bold. The sheets read `results`, and must not outlive it.
std::vector<Sheet> sheets_of(const Results& results, const Places& columns);

}  // namespace muster
