// The allocation that this process is in, as a cluster: its nodes are the machines, and a job is a
// rank of one srun step. Slurm says nothing of single ranks, so each leaves word of its own exit.
#pragma once

#include "places/place.h"

namespace muster::slurm {

inline constexpr const char* kAllocationName = "allocation";

Place allocation_place();

}  // namespace muster::slurm
