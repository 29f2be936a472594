// Tasks taken together.
#pragma once

#include <string>
#include <vector>

#include "statistics/summary.h"
#include "view/results/results.h"

namespace muster {

Rows rows_of(const Results& results, size_t step);

// Groups the rows that agree on `columns`, in the order in which each group first appears.
std::vector<Rows> group_rows(const Rows& rows, const Places& columns);
// Like group_rows(), but in the order of those columns' values.
std::vector<Rows> sorted_groups(const Rows& rows, const Places& columns);

// The rows that go into a mean or a ranking: the finished ones, and of those the stale ones only if
// there are no others.
Rows counted(Rows rows);
// Those that may be called the best.
Rows candidates(Rows rows);

inline constexpr std::string_view kBetweenCodes = " + ";  // In a group's column Results::code.

// The distinct labels that `rows` have in the column Results::code.
std::vector<std::string> codes_of(const Results& results, const Rows& rows);

// Summarises `column` over the counted() rows that have a value.
Summary summarise(const Rows& rows, size_t column);

// "lr=0.1 model=vit"
std::string label_of(const Results& results, const ResultRow& row, const Places& columns);

// A row for each group of each step, in the order of their values: its `keys`, how many of its
// tasks are counted ("n"), "failed", "missing", "stale" or "pruned", and the statistics of whatever
// was measured. A group's state is done if any of its tasks is counted.
Results grouped(const Results& results, const Places& keys);
// The same of `rows` alone.
Results grouped(const Results& results, const Rows& rows, const Places& keys);

// Whether `column` is the metric of a search that the row's run has.
bool is_searched(const Results& results, const ResultRow& row, size_t column);

struct Best {
  Rows rows;  // One row, or the tasks of a search's trial. None if no candidate has a value.
  double value = NAN;  // That of the row, or of the trial.
};
Best best_among(const Results& results, const Rows& rows, size_t column, Goal goal);

// Keeps, of the rows of each step that agree on `per`, the one that is best in `column`. Throws
// UsageError if the column's goal is not known.
void keep_best(Results& results, size_t column, const Places& per);

}  // namespace muster
