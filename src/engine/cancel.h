#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "engine/plan/selection.h"
#include "store/run_folder.h"

namespace muster {

// Cancels the selected tasks that have not ended, through the run's runner or in its absence, and
// waits until they have. Gives how many there were. `tell` hears of a long wait.
int64_t cancel_tasks(const RunFolder& folder, const Selection& selection, bool abandon,
                     const std::function<void(const std::string&)>& tell);

}  // namespace muster
