// `muster job`: what runs inside a cluster's job. It feeds a worker with the job's tasks, and
// records in the job's journal what becomes of them.
#pragma once

#include <string>

#include "places/cluster/protocol/cluster.h"

namespace muster {

// `id` is empty where the environment tells it. Gives the exit code for the cluster.
int run_job(const Cluster& cluster, const std::string& submission_folder, int index,
            const std::string& id);

}  // namespace muster
