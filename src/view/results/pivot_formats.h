// A pivot as people read it, and as programs do.
#pragma once

#include <vector>

#include "view/results/pivot.h"
#include "view/results/view.h"
#include "view/text/sheet.h"

namespace muster {

// A sheet for each metric of each step, or with `side_by_side` one for each step. A sheet that is
// wider than `width` is split.
std::vector<Sheet> pivot_sheets(const Pivot& pivot, bool side_by_side, size_t width);

// Flat rows, whose columns are called as those of groups, with the pivot's value after the name:
// "loss_mean[lr=0.1]", "failed[lr=0.1]". "loss_best[lr=0.1]" says whether the cell is bold.
ResultView pivot_rows(const Pivot& pivot);

}  // namespace muster
