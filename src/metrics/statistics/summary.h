// What repeated measurements say, and whether two sets of them differ.
#pragma once

#include <cmath>
#include <span>
#include <vector>

namespace muster {

// A NaN or an infinity among the values shows in the mean.
struct Summary {
  size_t n = 0;
  double mean = NAN;
  double deviation = NAN;  // The sample's. This and the margin take two values.
  double margin = NAN;     // The 95% interval of the mean reaches so far to either side.
};

Summary summarise(std::span<const double> values);

// The margin and the p-value are NaN where there is no spread to judge by.
struct Difference {
  double estimate = NAN;
  double margin = NAN;
  double p = NAN;  // Two-sided.
};

// By Welch's test. Where one side is a single value, it is taken to spread as the other does.
Difference difference_between(const Summary& before, const Summary& after);
Difference difference_from_zero(const Summary& sample);

// Holm's correction for making many tests at once. A NaN is no test, and stays.
std::vector<double> correct_for_many(std::span<const double> p_values);

}  // namespace muster
