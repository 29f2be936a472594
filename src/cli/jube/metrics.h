// Keeps the metrics of a JUBE run in step with its patterns between launches.
#pragma once

#include "engine/read/run_view.h"

namespace muster::cli {

// Has the view go by the patterns of the definition as it is now, or by those that `-u` has given
// the run. Runs no script of the definition's. Warns if the metrics are not those of the
// definition, unless `quietly`.
void take_jube_patterns(RunView& view, bool quietly);

}  // namespace muster::cli
