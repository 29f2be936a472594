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
  double deviation = NAN;  // Of the sample. Needs two values, as does the margin.
  double margin = NAN;     // Half the width of the mean's 95% confidence interval.
};

Summary summarise(std::span<const double> values);

// The margin and the p-value are NaN where there is no spread to judge by.
struct Difference {
  double estimate = NAN;
  double margin = NAN;
  double p = NAN;  // Two-sided.
};

// Uses Welch's test. A side with a single value is taken to have the other side's spread.
Difference difference_between(const Summary& before, const Summary& after);
Difference difference_from_zero(const Summary& sample);

// Holm's correction for making many tests at once. A NaN is not counted as a test, and stays NaN.
std::vector<double> correct_for_many(std::span<const double> p_values);

}  // namespace muster
