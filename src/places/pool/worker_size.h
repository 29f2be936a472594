// What a worker's job asks for. Touches no file.
#pragma once

#include "places/cluster/cluster_link.h"

namespace muster {

struct WorkerSize {
  Request request;
  std::optional<Duration> time;
  int64_t lanes = 1;  // How many tasks like the sample it is expected to hold.
};

struct SizeBasis {
  const JobTask& sample;
  std::vector<Request> companions;  // Which are to have room beside such tasks.
  int64_t most_at_once = 1;         // Of such tasks, in the whole run.
  bool has_own_size = false;        // Its campaign passes on the size of a job for it alone.
};

// `settings` are those of a job for the sample alone.
WorkerSize size_of_worker(const SizeBasis& basis, const WorkerWishes& wishes,
                          const Variables& settings, const SiteLimits& limits);
WorkerSize size_of_worker(const Machine& machine, bool needs_cards, const WorkerWishes& wishes);

// Whether a worker of this size will have room for the request, as far as can be told beforehand.
bool promises_room(const Request& size, const Request& request);

// A task's own settings for the cluster, without those that the wishes overrule.
Variables settings_beside(const WorkerWishes& wishes, const JobTask& stand_in,
                          const Cluster& cluster);

// The task that stands for the worker in its job.
JobTask stand_in_for(TaskId worker, const WorkerSize& size, const JobTask& sample);

}  // namespace muster
