// Slurm's states and reasons, in plain words.
#pragma once

#include <optional>
#include <string_view>

#include "exec/cluster/cluster.h"

namespace muster::slurm {

// A state that is not known counts as alive.
JobStatus status_of(std::string_view state, std::string_view reason);

// From what Slurm writes to the output of the job with this number as it ends it.
std::optional<JobStatus> status_from_output(std::string_view output, std::string_view number);

}  // namespace muster::slurm
