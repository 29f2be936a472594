// How much sooner work would end if a finding's advice were taken.
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace muster {

struct Prize {
  double seconds = 0;   // What the work took.
  double possible = 0;  // What it would take at best.
  int tasks = 1;
  // For advice to share a card: how many would run where one did, and how many its host could feed.
  int at_once = 1;
  double most_by_cpus = std::numeric_limits<double>::infinity();

  // "these 40 tasks would end in about 3 h at best, not 11 h". Empty if the gain is slight.
  std::string text() const;
};

struct TimedPrize {
  double began = 0;  // In seconds, from any origin.
  Prize prize;
};

// For tasks that would run side by side as they did. Time in which none of them ran is left out.
std::optional<Prize> prize_of_all(std::vector<TimedPrize> tasks);

}  // namespace muster
