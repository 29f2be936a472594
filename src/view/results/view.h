// The rows and columns that `muster results` shows, and the table of `muster report`.
#pragma once

#include "view/results/options.h"
#include "view/results/results.h"

namespace muster {

struct ResultView {
  Results results;
  Places chosen;            // The --columns. Empty for the usual columns.
  bool is_of_best = false;  // The rows are those that --best has kept.

  Places columns_for_programs() const;
  // Leaves out the parameters that never vary, where there are many.
  Places columns_for_people(bool with_usage) const;
};

// Applies --group-by, --best, --per, --sort and --columns. What --sort leaves open goes by the
// parameters' values. Throws UsageError.
ResultView view_of(Results results, const ResultOptions& options);
// The same for options that have a --group-by, which leaves `tasks` as they are.
ResultView view_of_groups(const Results& tasks, const ResultOptions& options);

}  // namespace muster
