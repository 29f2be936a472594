// HTCondor, through its commands and its event logs, and from inside a job.
#pragma once

#include <memory>

#include "places/cluster/cluster.h"

namespace muster::htcondor {

std::unique_ptr<Cluster> make_cluster();

// Gives this process the environment of the shell that submitted it, under what the slot has set.
void prepare_environment(const SubmissionFolder& folder);

}  // namespace muster::htcondor
