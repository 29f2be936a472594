// One notation for all the numbers of a column, so that their digits line up.
#pragma once

#include <cmath>
#include <string>

namespace muster {

// Shows about six digits of the largest number and at least four of the smallest, but no decimals
// that are zero in all of them. Numbers too far apart for that are all written with an exponent.
class NumberColumn {
 public:
  void add(double number);

  // Of a number that was added.
  std::string format(double number) const;

 private:
  double smallest_ = INFINITY;  // Magnitudes, zero aside.
  double largest_ = 0;
  int exact_decimals_ = 0;  // With so many, nothing is rounded.
};

}  // namespace muster
