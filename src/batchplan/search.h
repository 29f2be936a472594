// The best split on a given number of GPUs. Private to this module.
#pragma once

#include <optional>

#include "batchplan/effort.h"
#include "batchplan/problem.h"

namespace muster::batchplan {

struct Outcome {
  std::optional<Split> split;
  // Only where the search was cut short: no split that it missed has a spread below this.
  std::optional<double> bound;
};

// The split with the least spread, and among equals the smallest batch. With a `ceiling`, splits of
// a higher spread do not count, and to find that there is no other takes little time.
Outcome find_best_split(const Problem& problem, std::optional<Fraction> ceiling, Effort& effort);

// No split of this spread has fewer GPUs, if it has at most the problem's. Quick, and often exact.
int64_t least_gpus_for(const Problem& problem, double spread, Effort& effort);

}  // namespace muster::batchplan
