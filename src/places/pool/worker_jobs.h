// A pool's workers, and their jobs at the cluster.
//
// To a ClusterExecutor each worker is one task with a job of its own. So a worker is submitted
// once, and given up only when the cluster says that it is over, by the rules for any job.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "os/folder_watch.h"
#include "os/throttle.h"
#include "places/cluster/cluster_executor.h"
#include "places/pool/worker_link.h"

namespace muster {

class WorkerJobs {
 public:
  struct End {
    WorkerPlan plan;
    std::string name;
    std::string host;  // Empty if that is unknown.
    std::string reason;
    bool has_come = false;
    bool has_started_tasks = false;
    bool is_out_of_time = false;
    bool is_lost = false;        // It has not left of its own accord.
    bool has_failed = false;     // Its job could not start it.
    bool was_put_off = false;    // Its job did not get to start, through no fault of its own.
    bool was_dismissed = false;  // Or idle.
  };

  // `context` and `listener` must outlive this.
  WorkerJobs(std::unique_ptr<Cluster> cluster, const ExecutorContext& context,
             WorkerLink::Listener& listener);

  ClusterExecutor& queue() { return queue_; }
  const ClusterExecutor& queue() const { return queue_; }
  const std::string& folder() const { return folder_; }
  bool is_on_network() const { return is_on_network_; }
  // By id. A worker stays until its job is over.
  std::map<TaskId, WorkerLink>& all() { return workers_; }
  const std::map<TaskId, WorkerLink>& all() const { return workers_; }
  bool has_files() const { return !workers_.empty() || !gone_.empty(); }
  std::string job_of(TaskId worker) const;
  bool is_silent(TaskId worker) const;
  std::vector<WorkerStatus> statuses() const;

  void load();  // Adopts the workers of earlier launches.
  TaskId new_id() { return roster_.new_id(); }
  void submit(WorkerPlan plan, JobTask stand_in, const mail::Terms& terms);
  void dismiss(WorkerLink& worker);

  void prepare(os::Poller& poller);  // Also sends the mail.
  // Gives whether anything has changed. The listener hears of the tasks.
  bool collect(const os::Poller& poller);
  Instant next_look() const { return next_full_look_; }  // Which counts as a change.
  void catch_up();
  std::vector<End> take_ends() { return std::exchange(ends_, {}); }
  void send_mail();

  bool has_leftovers() const { return !gone_.empty(); }
  void remove_leftovers();  // Once the store has all that has been heard.

 private:
  struct Job {
    std::string remark;
    std::optional<Event::What> end;  // The cluster's word, until the reports are all there.
    Instant ended_at;
    bool is_requeued = false;
    std::optional<Instant> remove_at;  // Unless it has left by then.
  };

  bool look(bool at_all);
  bool hear(const std::vector<Event>& events);
  bool settle_ends();
  void finish(WorkerLink& worker, const Event::What& end);

  const ExecutorContext& outer_;
  ExecutorContext context_;
  WorkerLink::Listener& listener_;
  ClusterExecutor queue_;
  std::string folder_;
  bool is_on_network_ = false;
  Roster roster_{folder_};

  std::map<TaskId, WorkerLink> workers_;
  std::map<TaskId, Job> jobs_;
  std::vector<End> ends_;
  std::map<TaskId, Mailbox> gone_;

  std::optional<os::FolderWatch> watch_;
  std::set<TaskId> with_mail_;  // By the watch.
  Instant next_full_look_;
  os::Throttle looks_{1, {}, std::chrono::milliseconds(100)};
};

}  // namespace muster
