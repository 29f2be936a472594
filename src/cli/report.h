#pragma once

#include "cli/results_shared.h"

namespace muster::cli {

// What `muster report` writes. Throws UsageError for a mistaken option.
page::Page report_on(RunView& view, const RunView::Query& query, const ResultOptions& options);

}  // namespace muster::cli
