// How a run stands at this moment, for `muster status` and the live page alike.
#pragma once

#include <memory>
#include <vector>

#include "engine/read/run_view.h"
#include "probe/gpu/monitor.h"
#include "view/progress/status_page.h"

namespace muster::cli {

// Starts the GPU driver once, and only for a run that has cards.
class CardWatch {
 public:
  // The run's cards that are on this machine, while the run has a runner or running tasks.
  std::vector<Card> cards_of(RunView& view);

 private:
  std::unique_ptr<GpuMonitor> monitor_;
};

// A page to which the tasks are still to be added.
StatusPage start_page(RunView& view, const RunView::Query& query, CardWatch& cards);

}  // namespace muster::cli
