// What a process can tell of the HTCondor job that it is in.
#pragma once

#include <optional>

#include "places/place.h"

namespace muster::htcondor {

std::optional<NodeAllocation> own_allocation();  // Names the job, and sets no limit.
std::optional<int> own_cpus();

// Shell lines that unset the thread counts which the pool has set for the job as a whole.
std::string lines_to_forget_thread_counts();

}  // namespace muster::htcondor
