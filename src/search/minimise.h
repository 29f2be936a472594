// Finds a local minimum of a smooth function, by limited-memory BFGS.
#pragma once

#include <functional>
#include <span>
#include <vector>

namespace muster::search {

// Gives the value at `x`, and writes the gradient there. Infinite where there is no value.
using SmoothFunction = std::function<double(std::span<const double> x, std::span<double> gradient)>;

// The last point on the way down from `start`, once a step gains less than `tolerance` or
// `function` has been called `most_calls` times. No step moves a coordinate by more than 2.
std::vector<double> minimise(const SmoothFunction& function, std::vector<double> start,
                             double tolerance, int most_calls);

}  // namespace muster::search
