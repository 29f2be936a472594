// Tasks taken together.
#pragma once

#include <string>
#include <vector>

#include "metrics/statistics/summary.h"
#include "report/results.h"

namespace muster {

using Rows = std::vector<const ResultRow*>;

Rows rows_of(const Results& results, size_t step);

// Those that agree on `columns`, in the order in which each group first appears.
std::vector<Rows> group_rows(const Rows& rows, const Places& columns);
// Likewise, but in the order of those columns' values.
std::vector<Rows> sorted_groups(const Rows& rows, const Places& columns);

// Of the tasks that succeeded and have a value.
Summary summarise(const Rows& rows, size_t column);

// "lr=0.1 model=vit"
std::string label_of(const Results& results, const ResultRow& row, const Places& columns);

// A row for each group of each step: its `keys`, how many of its tasks succeeded ("n"), "failed" or
// are "missing", and the statistics of whatever was measured. It is done if any task succeeded.
Results grouped(const Results& results, const Places& keys);

// Keeps, of the rows of each step that agree on `per`, the one that is best in `column`.
void keep_best(Results& results, size_t column, const Places& per);

}  // namespace muster
