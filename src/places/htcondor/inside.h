// What a process can tell of the HTCondor job that it is in.
#pragma once

#include <optional>

#include "places/place.h"

namespace muster::htcondor {

std::optional<NodeAllocation> own_allocation();  // Names the job, and sets no limit.
std::optional<int> own_cpus();

// Unsets the thread counts of OpenMP, MKL and OpenBLAS where they are the pool's.
void forget_thread_counts();

}  // namespace muster::htcondor
