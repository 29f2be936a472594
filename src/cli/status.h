#pragma once

#include "engine/read/run_view.h"

namespace muster::cli {

void print_status_json(RunView& view, RunView::Query query);

}  // namespace muster::cli
