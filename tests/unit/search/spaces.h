// Spaces and searches for the tests of this module.
#pragma once

#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <vector>

#include "search/sampler.h"

namespace muster::search {

using Law = Dimension::Law;
using Fate = Trial::Fate;
using Trials = std::vector<Trial>;
using Objective = std::function<double(const Setting&)>;  // NaN for a run that fails.

inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

inline double square(double value) { return value * value; }

inline Dimension whole(double low, double high) { return {.low = low, .high = high, .step = 1}; }

inline Dimension category(size_t count) {
  Dimension dimension{.law = Law::kCategory, .levels = std::vector<double>(count)};
  std::iota(dimension.levels.begin(), dimension.levels.end(), 0);
  return dimension;
}

inline Space cube(size_t dimensions) { return {std::vector<Dimension>(dimensions)}; }

inline Trial ended(Setting setting, double loss) {
  return {std::move(setting), std::isnan(loss) ? Fate::kFailed : Fate::kScored, loss};
}

// Adds `count` trials, one at a time, and gives those.
inline Trials go_on(Trials& trials, decltype(suggest) sampler, const Space& space, int count,
                    const Objective& objective, uint64_t seed = 1) {
  for (int i = 0; i < count; ++i) {
    const Setting setting = sampler(space, trials, seed).value();
    trials.push_back(ended(setting, objective(setting)));
  }
  return {trials.end() - count, trials.end()};
}

inline Trials run(decltype(suggest) sampler, const Space& space, int count,
                  const Objective& objective, uint64_t seed = 1) {
  Trials trials;
  return go_on(trials, sampler, space, count, objective, seed);
}

}  // namespace muster::search
