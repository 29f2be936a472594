// Every change to a task during a launch goes through here, and has its consequences drawn: it is
// stored and shown, and the tasks that waited for it are queued or skipped.
#pragma once

#include <optional>
#include <vector>

#include "engine/plan/plan.h"
#include "engine/run/metric_collector.h"
#include "schedule/dependencies.h"
#include "schedule/scheduler.h"

namespace muster {

class Ledger {
 public:
  using What = decltype(Event::what);

  // All arguments must outlive the ledger.
  Ledger(Campaign& campaign, Dependencies& dependencies, Scheduler& scheduler, Store& store,
         MetricCollector& metrics, const LaunchOptions& options, RunObserver& observer);

  // Queues or skips all that is pending.
  void open();
  // From now on nothing is queued or skipped, so that the next launch finds it pending.
  void close() { is_closed_ = true; }
  bool is_closed() const { return is_closed_; }

  void record(TaskIndex index, What what, std::optional<Duration> duration = std::nullopt);
  void remove(TaskIndex index);
  void taken_from_queue(TaskIndex index) { is_queued_[index] = false; }

  // Gives ids to the tasks that have been added to the campaign, and stores them. They must be
  // committed before any of them starts. Gives whether there were any.
  bool admit_new_tasks(TaskSource& source, std::vector<Membership> joined);

  // Draws the consequences of what has been recorded. Gives the tasks that have left the running
  // state or been withdrawn since the last call.
  std::vector<TaskIndex> settle();
  bool take_news() { return std::exchange(has_queued_more_, false); }

  std::optional<TaskIndex> index_of(TaskId id) const;

 private:
  void consider(TaskIndex index);
  void make_room_after_overflow(Task& task);
  void index_tasks();

  Campaign& campaign_;
  Dependencies& dependencies_;
  Scheduler& scheduler_;
  Store& store_;
  MetricCollector& metrics_;
  const LaunchOptions& options_;
  RunObserver& observer_;
  FileDigests inputs_;

  TaskId last_id_;
  std::vector<TaskIndex> index_by_id_;
  std::vector<bool> is_queued_;
  std::vector<TaskIndex> unsettled_;
  std::vector<TaskIndex> stopped_running_;
  bool has_queued_more_ = false;
  bool is_closed_ = false;
};

}  // namespace muster
