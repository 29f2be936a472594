// Tells of the metrics that tasks lack, and of logs that could not be read.
#pragma once

#include <map>
#include <set>
#include <string>

#include "model/run_observer.h"
#include "store/store.h"

namespace muster {

class MetricGaps {
 public:
  MetricGaps(const Campaign& campaign, RunObserver& observer)
      : campaign_(campaign), observer_(observer) {}

  // Warns once for each step and metric: a mistake should show after the first task, not the last.
  void note(const Task& task, const MetricValues& values);

  // Gives an error for each logged name that finished tasks lack and no task has. Gives whether
  // there is any.
  bool report_unlogged(Store& store);

 private:
  using Metric = std::pair<StepIndex, std::string>;

  void warn_of_logs(const Task& task, const MetricValues& values);
  SourceSpan span_of(const Metric& metric) const;

  const Campaign& campaign_;
  RunObserver& observer_;
  std::set<Metric> warned_of_;
  std::map<Metric, std::string> unlogged_;  // With the first task's problem.
};

}  // namespace muster
