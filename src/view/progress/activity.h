// What a run is doing at one moment, for the live page.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/gpu.h"
#include "model/worker_status.h"
#include "view/text/sheet.h"

namespace muster {

struct RunActivity {
  std::string condition;  // Who runs it, or why nobody does.
  std::optional<Duration> left;
  std::vector<Card> cards;
  std::vector<WorkerStatus> workers;
  Sheet running;  // Its first column has the ids.
  Sheet waiting;
};

}  // namespace muster
