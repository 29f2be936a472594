// Reads the metrics of tasks that have ended, and stores them.
#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>

#include "model/run_observer.h"
#include "probe/task_metrics.h"
#include "store/store.h"

namespace muster {

class MetricCollector {
 public:
  MetricCollector(const Campaign& campaign, Store& store, RunObserver& observer)
      : campaign_(campaign), store_(store), observer_(observer) {}

  // Gives the metrics of a task that has just ended if its output is short, and otherwise puts the
  // task in the backlog.
  std::vector<MetricValue> collect(TaskIndex task);

  // For a task that ended earlier. Adds it to the backlog unless it was read by these specs.
  void catch_up(TaskIndex task, std::optional<uint64_t> stored_digest);

  bool has_backlog() const { return !backlog_.empty(); }
  void work_a_little();

  // Does not wait its turn.
  std::optional<double> value(TaskIndex task, std::string_view name);

 private:
  struct Job {
    TaskIndex task = 0;
    std::unique_ptr<MetricReader> reader;
  };

  std::unique_ptr<MetricReader> reader_for(TaskIndex task);
  MetricValues finish(TaskIndex index, MetricReader& reader);
  void warn_of_missing(const Task& task, const MetricValues& values);

  const Campaign& campaign_;
  Store& store_;
  RunObserver& observer_;
  MetricPlans plans_;
  std::deque<Job> backlog_;
  std::set<std::pair<StepIndex, std::string>> warned_of_;
};

}  // namespace muster
