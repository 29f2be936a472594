// Slurm, through its commands, and from inside a job.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "places/cluster/cluster.h"
#include "places/cluster/job_journal.h"

namespace muster::slurm {

std::unique_ptr<Cluster> make_cluster();

// The job that this process is in.
job_record::Claim own_job();
// Makes srun in a task work as people expect.
void prepare_environment();
bool requeue(const std::string& id);

// What the user holds on this node, if this process is inside an allocation.
struct Holdings {
  std::optional<int> cpus;
  std::optional<Bytes> memory;
  int nodes = 1;
  bool has_gpus = false;
};
std::optional<Holdings> own_allocation();

}  // namespace muster::slurm
