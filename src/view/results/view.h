// The rows and columns that `muster results` shows, and the table of `muster report`.
#pragma once

#include "view/results/options.h"
#include "view/results/results.h"

namespace muster {

struct ResultView {
  Results results;
  Places chosen;  // The --columns. Empty for the usual columns.

  Places columns_for_programs() const;
  // Leaves out the parameters that never vary, where there are many.
  Places columns_for_people(bool with_usage) const;
};

// Applies --group-by, --best, --per, --sort and --columns. Throws UsageError.
ResultView view_of(Results results, const ResultOptions& options);

}  // namespace muster
