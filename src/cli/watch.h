// `muster status --watch`.
#pragma once

#include "cli/commands.h"
#include "engine/read/run_view.h"

namespace muster::cli {

// Until nothing runs any more. A terminal gets the dashboard, and a pipe the page again and again.
Exit watch_run(const RunFolder& folder, RunView::Query query);

}  // namespace muster::cli
