// Reads the metrics of tasks, while they run if something needs that, and stores them at their end.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "model/run_observer.h"
#include "probe/task_metrics.h"
#include "store/store.h"

namespace muster {

class MetricCollector {
 public:
  using Listener = std::function<void(TaskIndex task, const MetricReader& reader)>;

  // `on_series` is called whenever more of a task has been read.
  MetricCollector(const Campaign& campaign, Store& store, RunObserver& observer, Listener on_series)
      : campaign_(campaign), store_(store), observer_(observer), on_series_(std::move(on_series)) {}

  // Puts the tasks that ended earlier in the backlog, unless they were read by the present specs.
  void catch_up(const std::function<std::optional<TaskIndex>(TaskId)>& index_of);

  void started(TaskIndex index);
  // Gives the metrics of a task that is over if little was left to read. Otherwise the task goes in
  // the backlog, so that a huge log does not hold up the run.
  std::vector<MetricValue> ended(TaskIndex index);

  bool has_backlog() const { return !backlog_.empty(); }
  std::optional<Instant> next_work() const;
  void work();  // Reads a little, if any reading is due.

  // Both read at once, without waiting for the backlog.
  std::optional<double> value(TaskIndex index, std::string_view name);
  MetricReader read_anew(TaskIndex index);

 private:
  struct Running {
    Instant since;
    Instant next_read;
  };

  MetricReader& reader_for(TaskIndex index);
  void read_running(TaskIndex index, Running& running);
  MetricValues finish(TaskIndex index);
  void warn_of_missing(const Task& task, const MetricValues& values);

  const Campaign& campaign_;
  Store& store_;
  RunObserver& observer_;
  Listener on_series_;
  MetricPlans plans_;
  std::map<TaskIndex, MetricReader> readers_;
  std::map<TaskIndex, Running> running_;
  std::deque<TaskIndex> backlog_;
  std::set<std::pair<StepIndex, std::string>> warned_of_;
};

}  // namespace muster
