// The script that a job runs. It tells `muster job` all that is needed of the description.
#pragma once

#include <string>

#include "places/cluster/protocol/cluster.h"
#include "places/described/description.h"

namespace muster::described {

std::string script_path(const Delivery& delivery);
std::string job_script(const Description& description, const Delivery& delivery);

// What the script has told this process.
struct JobTerms {
  std::string id;
  int index = 0;
  std::optional<int> cpus;  // As the cluster has given them.
  int gpus = 0;             // As asked for.
  std::string cards;        // The cluster's names for them.
  bool has_whole_node = false;
  std::optional<int> requeue_code;
  std::optional<Duration> time_limit;
  Timestamp began;
};
// Leaves no trace of them in the environment.
JobTerms take_job_terms(std::string id, int index);

}  // namespace muster::described
