// Slurm, through its commands.
#pragma once

#include <memory>

#include "places/cluster/protocol/cluster.h"
#include "places/place.h"

namespace muster::slurm {

std::unique_ptr<Cluster> make_cluster();

Place place();

}  // namespace muster::slurm
