// HTCondor, through its commands and its event logs, and from inside a job.
#pragma once

#include <memory>

#include "places/cluster/protocol/cluster.h"
#include "places/place.h"

namespace muster::htcondor {

std::unique_ptr<Cluster> make_cluster();

Place place();

}  // namespace muster::htcondor
