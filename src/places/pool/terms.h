// A worker's tasks inherit what its job was submitted with: the cluster's settings, the shell's
// variables and the copy of Muster. So it takes only tasks for which all of that would be the same.
#pragma once

#include "places/cluster/cluster_link.h"

namespace muster {

// Whether the variable in "NAME=VALUE" differs from one login or command to the next, and says
// nothing to a task.
bool is_of_a_login(std::string_view entry);

class WorkerTerms {
 public:
  explicit WorkerTerms(const ClusterLink& link) : link_(link) {}

  // Throws Error for a task that no worker can run.
  uint64_t of(const JobTask& task);

 private:
  uint64_t digest_of_launch() const;

  const ClusterLink& link_;
  std::optional<uint64_t> of_launch_;
  std::set<uint64_t> checked_;
};

}  // namespace muster
