// How long a launch still has to go.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "schedule/forecast/forecast.h"

namespace muster {

struct WorkInHand {
  TaskIndex first_unfinished = 0;
  std::map<TaskIndex, Duration> running;  // How long each has run.
  std::vector<int64_t> tasks_to_come;     // By step: those that a search has yet to make.
  double parallelism = 0;                 // How many tasks run at once.
};

// The tasks of a step of which nothing is known are taken for the mean of the other steps'. Empty
// while nothing is known of any. Of very many tasks it looks at a sample.
std::optional<Duration> time_left(const Campaign& campaign, const Forecast& forecast,
                                  const WorkInHand& work);

}  // namespace muster
