// Every change to a task's progress during a launch goes through here, and has its consequences
// drawn: it is stored and shown, and the tasks that waited for it become ready or are skipped.
#pragma once

#include <optional>
#include <vector>

#include "engine/plan/fingerprint.h"
#include "engine/run/launched.h"
#include "engine/run/metric_collector.h"
#include "engine/run/task_table.h"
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

  // Gives an idle, pending task to the worker if it is ready, and skips it if it never will be.
  // Does nothing once the worker is closed.
  void consider(TaskIndex index);

  // Gives ids to the tasks that have been added to the campaign, and stores them. They must be
  // committed before any of them starts. Gives whether there were any.
  bool admit_new_tasks(std::vector<Membership> joined);

  // Draws the consequences of what has been recorded. Gives the tasks that have stopped being
  // active or been withdrawn since the last call.
  std::vector<TaskIndex> settle();
  bool has_unsettled() const { return !unsettled_.empty(); }

  std::optional<TaskIndex> index_of(TaskId id) const;
  TaskIndex known_index_of(TaskId id) const;  // Throws FatalError.

 private:
  void make_room_after_overflow(Task& task);
  void index_tasks();

  TaskTable& tasks_;
  Worker& worker_;
  MetricCollector& metrics_;
  Store& store_;

  FileDigests inputs_;
  TaskId last_id_;
  TaskIndex indexed_ = 0;
  std::vector<TaskIndex> index_by_id_;
  std::vector<TaskIndex> unsettled_;
  std::vector<TaskIndex> stopped_running_;
};

}  // namespace muster
