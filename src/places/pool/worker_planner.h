// Works out which new workers the waiting tasks call for. Submits nothing.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "places/pool/placer.h"
#include "places/pool/worker_jobs.h"
#include "places/pool/worker_size.h"

namespace muster {

// All of them must outlive whoever is given them.
struct PoolParts {
  const ExecutorContext& context;
  const Place& place;
  WorkerJobs& jobs;
  Backlog& backlog;
  Placer& placer;
  HostRecords& hosts;
  std::vector<Event>& events;
  ExecutorNews& news;

  ClusterLink& link() const { return jobs.queue().link(); }
};

struct NewWorker {
  WorkerPlan plan;
  JobTask stand_in;
};

class WorkerPlanner {
 public:
  explicit WorkerPlanner(const PoolParts& parts) : parts_(parts) {}

  const std::vector<Machine>& machines() const;  // Empty unless each is to have one worker.
  int most_workers() const;
  std::optional<Duration> time_for(const Line& line);  // Of a new worker.
  // How many such tasks the workers could take that are yet to come, beside the `present` ones.
  int64_t lanes_to_come(const Kind& kind, int present) const;

  // Whether the worker takes the line's tasks when it has room, or will once it has come.
  bool serves(const WorkerLink& worker, const Line& line);
  bool could_hold(const Machine& machine, const Line& line) const;

  // The cluster must have told its limits.
  std::vector<NewWorker> plan_workers(const std::vector<Line*>& lines);
  mail::Terms terms_for(const WorkerPlan& plan) const;

 private:
  ClusterLink& link() const { return parts_.link(); }
  const WorkerWishes& wishes() const { return link().site.workers; }
  const WorkerSize* size_for(const Line& line);  // Null until the cluster has told its limits.
  void plan_for_line(Line& line, std::set<TaskId>& promised, std::vector<NewWorker>& planned);
  void plan_for_machines(Line& line, std::vector<NewWorker>& planned);
  NewWorker new_worker(const Line& line, const WorkerSize& size, const Machine* machine);

  PoolParts parts_;
  std::map<std::pair<uint64_t, uint64_t>, WorkerSize> sizes_;  // By the kind's id and the terms.
};

}  // namespace muster
