// `muster job`: what runs inside a cluster's job. It is a runner in small, with the same scheduler
// and supervisors, which has tickets in place of a campaign and a journal in place of the store.
#pragma once

#include <string>

namespace muster {

// `id` is empty where the environment tells it. Gives the exit code for the cluster.
int run_job(const std::string& submission_folder, int index, const std::string& id);

}  // namespace muster
