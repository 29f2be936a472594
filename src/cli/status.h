#pragma once

#include <memory>

#include "engine/read/run_view.h"
#include "probe/gpu/monitor.h"
#include "view/progress/status_page.h"

namespace muster::cli {

void print_status_json(RunView& view, RunView::Query query);

// The driver is started once, and only for a run that has cards.
class CardWatch {
 public:
  // Those of the run's cards that are on this machine, while it has a runner or running tasks.
  std::vector<Card> cards_of(RunView& view);

 private:
  std::unique_ptr<GpuMonitor> monitor_;
};

// A page to which the tasks are still to be added.
StatusPage start_page(RunView& view, const RunView::Query& query, CardWatch& cards);

}  // namespace muster::cli
