// A job that is a worker: it takes its tasks from a mailbox for as long as they come.
#pragma once

#include "places/cluster/protocol/cluster.h"

namespace muster {

struct WorkerIdentity {
  int index = 0;  // Of the job.
  const job_record::Claim& claim;
  // Stands for the worker in the job's journal. It asks for what the worker is to have.
  const JobTask& stand_in;
};

// For a job that has claimed its journal. Gives the exit code for the cluster.
int run_worker(const Cluster& cluster, const JobSetting& setting, const WorkerIdentity& identity);

}  // namespace muster
