// `results --pivot`: a row for each setting, and a column for each value of one parameter.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "view/results/groups.h"
#include "view/results/options.h"
#include "view/text/number_column.h"

namespace muster {

// One step's table. All its places and rows are those of `groups`.
struct PivotTable {
  enum class Bold { kColumn, kRow, kTable, kNone };

  struct Line {
    const ResultRow* label = nullptr;  // Has the line's values of `keys`.
    Rows cells;                        // By value. Null where there is no task, or no best.
  };

  // What the cells say: a metric's mean, or a parameter that --best has chosen.
  struct Subject {
    size_t column = 0;
    std::set<const ResultRow*> best;
    NumberColumn numbers{NumberColumn::kRough};
  };

  std::unique_ptr<const Results> groups;  // As from grouped().
  size_t step = 0;
  Places keys;
  size_t pivot = 0;
  Rows values;  // For each column, a group that has its value of `pivot`.
  std::vector<Line> lines;
  std::vector<Subject> subjects;
  Bold bold = Bold::kColumn;
  std::optional<int> decimals;

  // The names of the parameters that differ within a cell.
  std::vector<std::string> seeds;
  std::vector<std::string> averaged;  // Those that are no seeds, as --group-by allows.

  std::string format(const Subject& subject, double number) const;
};

struct Pivot {
  std::vector<PivotTable> tables;
  std::vector<std::string> notes;  // What the tables leave out.
};

// Applies --pivot, with --group-by, --best, --per, --sort, --columns, --bold and --decimals. Gives
// nothing without a pivot, or where the campaign's default names what no task has. Throws
// UsageError.
std::optional<Pivot> pivot_of(const Results& tasks, const ResultOptions& options);

}  // namespace muster
