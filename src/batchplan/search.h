// The best split on a given number of GPUs. Private to this module.
#pragma once

#include <optional>

#include "batchplan/effort.h"
#include "batchplan/problem.h"

namespace muster::batchplan {

struct Outcome {
  std::optional<Split> split;
  // Set only where the search was cut short: no split that it missed has a lower spread.
  std::optional<double> bound;
};

// The split with the least spread, and among equals the smallest batch. With a `ceiling`, splits of
// a higher spread do not count, which makes it quick to find that there is none.
Outcome find_best_split(const Problem& problem, std::optional<Fraction> ceiling, Effort& effort);

// A quick, often exact lower bound on the GPUs of a split with `spread`, up to the problem's GPUs.
int64_t least_gpus_for(const Problem& problem, double spread, Effort& effort);

}  // namespace muster::batchplan
