// One notation for all the numbers of a column, so that their digits line up.
#pragma once

#include <cmath>
#include <string>

namespace muster {

// Shows `digits` of the largest number and at least two fewer of the smallest, but no decimals
// that are zero in all of them. Numbers too far apart for that are all written with an exponent.
class NumberColumn {
 public:
  static constexpr int kRough = 4;  // Enough for a mean.

  explicit NumberColumn(int digits = 6) : digits_(digits) {}

  void add(double number);
  // Adds a standard deviation or the like. The largest is shown with at least two digits.
  void add_spread(double spread);

  // `number` must be one that was added.
  std::string format(double number) const;

 private:
  int digits_;
  double smallest_ = INFINITY;  // Like largest_, a magnitude other than zero.
  double largest_ = 0;
  double largest_spread_ = 0;
  int exact_decimals_ = 0;  // With this many decimals, nothing is rounded.
};

}  // namespace muster
