// Submits workers for the tasks that wait, lets go of those that are of no use, and gives up where
// none can be had.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "places/pool/worker_planner.h"

namespace muster {

class WorkerSupply {
 public:
  explicit WorkerSupply(const PoolParts& parts) : parts_(parts) {}

  void keep_to_count();  // Before tasks are placed.
  void adjust();         // After the tasks that have room have been placed.
  void hear(const WorkerJobs::End& end);

  // As in WorkerPlanner.
  std::optional<Duration> time_for(const Line& line) { return planner_.time_for(line); }
  int64_t lanes_to_come(const Kind& kind) const {
    return planner_.lanes_to_come(kind, present_workers_);
  }
  // The jobs that would be submitted for the backlog, if there were no workers.
  std::vector<JobTask> rehearse();

 private:
  struct Trouble {
    int vain_workers = 0;  // In a row: those that ended without starting a task.
    std::string reason;
  };

  ClusterLink& link() const { return parts_.link(); }
  const std::vector<Machine>& machines() const { return planner_.machines(); }
  void make_way(const std::vector<Line*>& lines);
  void tell_of_cards() const;

  void check_line(Line& line);
  void check_machines(Line& line);
  void give_up(Line& line, const std::string& reason);
  void fail(Line& line, const std::string& reason);

  PoolParts parts_;
  WorkerPlanner planner_{parts_};
  std::map<uint64_t, Trouble> troubles_;                  // By the terms.
  std::set<std::pair<uint64_t, uint64_t>> had_machines_;  // The kinds' ids, and their terms.
  std::string last_loss_;
  int present_workers_ = 0;
  bool has_told_of_cards_ = false;
  bool has_worked_ = link().context.options.has_had_tasks;  // Or some worker has come.
  Instant next_submission_;
  Instant next_machine_look_;
};

}  // namespace muster
