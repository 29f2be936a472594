// Results as people read them: rounded, and a table for each step.
#pragma once

#include <vector>

#include "view/results/groups.h"
#include "view/text/sheet.h"

namespace muster {

// The best value of each metric is bold. `rows` are of one step.
Sheet sheet_of(const Results& results, const Rows& rows, const Places& columns);

// They have titles if the run has several steps.
std::vector<Sheet> sheets_of(const Results& results, const Places& columns);

}  // namespace muster
