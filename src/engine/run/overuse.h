#pragma once

#include <set>

#include "model/run_observer.h"

namespace muster {

// CPUs and memory are reservations, which nothing enforces. This tells, once for each step, of a
// task that took more.
class OveruseReporter {
 public:
  OveruseReporter(const Campaign& campaign, RunObserver& observer)
      : campaign_(campaign), observer_(observer) {}

  void check(const Task& task, const AttemptStarted& start, const Outcome& outcome);

 private:
  const Campaign& campaign_;
  RunObserver& observer_;
  std::set<StepIndex> told_of_memory_;
  std::set<StepIndex> told_of_cpus_;
};

}  // namespace muster
