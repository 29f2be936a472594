// What Slurm tells a job through its environment.
#pragma once

#include <optional>

#include "places/cluster/protocol/job_journal.h"
#include "places/place.h"

namespace muster::slurm {

job_record::Claim own_job();
void prepare_for_srun();  // So that srun in a task works as people expect.
std::optional<NodeAllocation> own_allocation();

}  // namespace muster::slurm
