// The rows and columns that `muster results` shows, and the table of `muster report`.
#pragma once

#include <string>
#include <vector>

#include "view/results/options.h"
#include "view/results/results.h"

namespace muster {

struct ResultView {
  Results results;
  Places chosen;  // By --columns. Empty for the usual ones.

  Places columns_for_programs() const;
  // Without what never varies, where there is much of it.
  Places columns_for_people(bool with_usage) const;
};

// Applies --group-by, --best, --per, --sort and --columns. Throws UsageError.
ResultView view_of(Results results, const ResultOptions& options);

}  // namespace muster
