// How long a run still has to go.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/units.h"

namespace muster {

struct StepWork {
  int64_t pending = 0;
  std::vector<Duration> running;  // How long each running task has run.

  int64_t samples = 0;  // The number of tasks that have succeeded.
  Duration sampled{};   // The time that those tasks took together.
};

// Each step's tasks are expected to take that step's mean, or the mean of all while none of its own
// has finished. `parallelism` is how many have run at once on average, which takes in the gaps
// between tasks. Nothing until some task has finished.
std::optional<Duration> time_left(std::span<const StepWork> steps, double parallelism);

}  // namespace muster
