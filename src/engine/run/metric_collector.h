// Reads the metrics of tasks, while they run if something needs that, and stores them at their end.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "engine/run/metric_gaps.h"
#include "model/run_observer.h"
#include "os/filesystem.h"
#include "probe/metrics/task_metrics.h"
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
  // A short cut for ended(). Gives the digest of the task's specs if it is over, takes all that it
  // logs, and has written nothing.
  std::optional<uint64_t> ended_silently(TaskIndex index);
  // Gives the metrics of a task that is over if little was left to read. Otherwise the task goes in
  // the backlog, so that a huge log does not hold up the run.
  std::vector<MetricValue> ended(TaskIndex index);

  bool has_backlog() const { return !backlog_.empty(); }
  std::optional<Instant> next_work() const;
  void work();  // Reads a little, if any reading is due.

  // Both read at once, without waiting for the backlog.
  std::optional<double> value(TaskIndex index, std::string_view name);
  MetricReader read_anew(TaskIndex index);

  // At the end of a launch. Gives whether there is a name that no task has logged.
  bool report_unlogged() { return gaps_.report_unlogged(store_); }

 private:
  struct Running {
    Instant since;
    Instant next_read;
  };

  MetricReader& reader_for(TaskIndex index);
  void read_running(TaskIndex index, Running& running);
  MetricValues finish(TaskIndex index);
  bool reads_to_end(TaskIndex index);  // Reads a little of a task that is over.

  const Campaign& campaign_;
  Store& store_;
  RunObserver& observer_;
  Listener on_series_;
  bool is_on_network_ = os::is_on_network(campaign_.run_dir);  // Sizes may then be outdated.
  MetricPlans plans_;
  std::map<TaskIndex, MetricReader> readers_;
  std::map<TaskIndex, Running> running_;
  std::deque<TaskIndex> backlog_;
  MetricGaps gaps_{campaign_, observer_};
};

}  // namespace muster
