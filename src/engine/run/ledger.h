// Every change to a task's progress during a launch goes through here, and has its consequences
// drawn: it is stored and shown, and the tasks that waited for it become ready or are skipped.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "engine/plan/fingerprint.h"
#include "engine/run/launched.h"
#include "engine/run/metric_collector.h"
#include "engine/run/task_table.h"
#include "engine/run/unstored_tasks.h"
#include "worker/worker.h"

namespace muster {

class Ledger : private Launched {
 public:
  // All arguments must outlive the ledger.
  Ledger(const Launched& launched, TaskTable& tasks, Worker& worker, MetricCollector& metrics);

  void open();  // Considers every task.

  // Gives false, and changes nothing, if the event does not fit the task's state.
  bool record(TaskIndex index, Event::What what, std::optional<Duration> duration = std::nullopt);
  void remove(TaskIndex index);
  // Makes a failed task pending again, and what has been skipped for it. Gives false, and changes
  // nothing, if the launch may have built on the failure.
  bool reopen(TaskIndex index);
  // From the task's next attempt on.
  void avoid_failing_cards(TaskIndex index) { avoiding_.insert(index); }

  // Gives an idle, pending task to the worker if it is ready, and skips it if it never will be.
  // Does nothing unless the task may start.
  void consider(TaskIndex index);

  // From now on, a task may start only if a running one may be waiting for it.
  void wind_down() { is_winding_down_ = true; }
  bool is_winding_down() const { return is_winding_down_; }
  bool may_start(TaskIndex index) const {
    return !worker_.is_closed() && (!is_winding_down_ || worker_.is_companion(index));
  }

  // Makes the task ask for the memory of its next attempt. Gives why that attempt can never start.
  std::optional<Withdrawn> size_request(Task& task);

  // The selected tasks that have failed in this launch, after their last retry.
  int64_t failures() const { return failures_; }

  // Gives ids to the tasks that have been added to the campaign, and stores them. They must be
  // committed before any of them starts. Gives whether there were any.
  bool admit_new_tasks(std::vector<Membership> joined);

  void end_search();  // What has awaited it may go on.

  // Draws the consequences of what has been recorded. Gives the tasks that have stopped being
  // active or been withdrawn since the last call.
  std::vector<TaskIndex> settle();
  bool has_unsettled() const { return !unsettled_.empty(); }

  UnstoredTasks& unstored() { return unstored_; }
  bool has_unstored() const { return unstored_.are_left(); }

  std::optional<TaskIndex> index_of(TaskId id) const;
  TaskIndex known_index_of(TaskId id) const;  // Throws FatalError.

 private:
  void adjust_request(TaskIndex index);
  void index_tasks();

  TaskTable& tasks_;
  Worker& worker_;
  MetricCollector& metrics_;
  Store& store_;
  UnstoredTasks unstored_;

  FileDigests inputs_;
  int64_t failures_ = 0;
  bool is_winding_down_ = false;
  TaskId last_id_;
  TaskIndex indexed_ = 0;
  std::vector<TaskIndex> index_by_id_;
  std::set<TaskIndex> avoiding_;  // Tasks that are to avoid failing cards.
  std::vector<TaskIndex> unsettled_;
  std::vector<TaskIndex> stopped_running_;
};

}  // namespace muster
