#pragma once

#include <string>
#include <vector>

#include "model/worker_status.h"
#include "view/text/sheet.h"

namespace muster {

Sheet worker_sheet(const std::vector<WorkerStatus>& workers, Timestamp now);
// Of many workers, those that need a look come first, and the rest are counted.
std::string worker_table(std::vector<WorkerStatus> workers, Timestamp now, const Style& style);
std::string worker_summary(const std::vector<WorkerStatus>& workers);  // "3 busy, 1 waiting"

}  // namespace muster
