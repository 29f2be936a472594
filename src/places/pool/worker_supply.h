// Decides which workers to submit for the tasks that wait, and which to let go.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "places/pool/placer.h"
#include "places/pool/worker_jobs.h"
#include "places/pool/worker_size.h"

namespace muster {

class WorkerSupply {
 public:
  // What the supply acts on. All of it must outlive the supply.
  struct Parts {
    const ExecutorContext& context;
    const Place& place;
    WorkerJobs& jobs;
    Backlog& backlog;
    Placer& placer;
    HostRecords& hosts;
    std::vector<Event>& events;
    ExecutorNews& news;
  };

  explicit WorkerSupply(const Parts& parts) : parts_(parts) {}

  void keep_to_count();  // Before tasks are placed.
  void adjust();         // After the tasks that have room have been placed.
  void hear(const WorkerJobs::End& end);

  // Of a new worker for the line. Nothing until the cluster has told its limits.
  const WorkerSize* size_for(const Line& line);
  // How many such tasks the workers that are yet to come could take.
  int64_t lanes_to_come(const Kind& kind) const;
  // The jobs that would be submitted for the backlog, if there were no workers.
  std::vector<JobTask> rehearse();

 private:
  struct Trouble {
    int vain_workers = 0;  // In a row: those that ended without starting a task.
    std::string reason;
  };
  struct NewWorker {
    WorkerPlan plan;
    JobTask stand_in;
  };

  const WorkerWishes& wishes() const { return link().site.workers; }
  ClusterLink& link() const { return parts_.jobs.queue().link(); }
  const std::vector<Machine>& machines() const;  // Empty unless each is to have one worker.
  int most_workers() const;
  std::optional<Duration> time_for(const Line& line);
  bool serves(const WorkerLink& worker, const Line& line);
  bool could_hold(const Machine& machine, const Line& line) const;

  std::vector<NewWorker> plan_workers(const std::vector<Line*>& lines);
  void plan_for_line(Line& line, std::set<TaskId>& promised, std::vector<NewWorker>& orders);
  void plan_for_machines(Line& line, std::vector<NewWorker>& orders);
  NewWorker order_for(const Line& line, const WorkerSize& size, const Machine* machine);
  mail::Terms terms_for(const WorkerPlan& plan) const;
  void make_way(const std::vector<Line*>& lines);

  void tell_of_cards() const;
  void check_line(Line& line);
  void check_machines(Line& line);
  void give_up(Line& line, const std::string& reason);
  void fail(Line& line, const std::string& reason);

  Parts parts_;
  std::map<std::pair<uint64_t, uint64_t>, WorkerSize> sizes_;  // By the kind's id and the terms.
  std::map<uint64_t, Trouble> troubles_;                       // By the terms.
  std::string last_loss_;
  int present_workers_ = 0;
  bool has_told_of_cards_ = false;
  bool has_worked_ = false;  // Some worker has come in this launch.
  Instant next_submission_;
  Instant next_machine_look_;
};

}  // namespace muster
