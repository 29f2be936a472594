// What a list of runs says of one run.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/units.h"
#include "view/results/options.h"
#include "view/results/results.h"

namespace muster {

struct BestValue {
  std::string step;
  std::string metric;
  std::string unit;
  Goal goal = Goal::kMin;
  double value = 0;
};

// What `results --best` finds for the run's leading metric: that of its search, or the one that it
// is sorted by, or else the first of the last step that has any. Only a metric with a goal counts,
// and only a finite value of tasks that have finished and are not stale.
std::optional<BestValue> best_value_of(const Results& tasks, const ResultOptions& defaults);

struct RunSummary {
  enum class Standing {
    kRunning,   // It has a runner.
    kNoRunner,  // It has none, though tasks have yet to end. Some of those may be running.
    kDone,
    kFailed,  // All tasks have ended, and some have failed.
    kCancelled,
    kUnreadable,  // Only `name`, `dir`, `launched` and `problem` are known.
  };

  std::string name;
  std::string dir;  // Absolute.
  Standing standing = Standing::kUnreadable;
  Timestamp launched;  // The last time.
  StateCounts counts;
  int64_t stale = 0;
  std::optional<BestValue> best;
  std::string note;
  std::string problem;  // Why the run cannot be read.
};

std::string_view name_of(RunSummary::Standing standing);  // "running", "no runner"

}  // namespace muster
