// Exact ratios, so that no rounding decides which of two plans is the better.
#pragma once

#include <compare>

namespace muster::batchplan {

// Holds a batch times a dataset's size.
__extension__ using Wide = __int128;

// The numerator and the denominator are positive.
struct Fraction {
  Wide numerator = 1;
  Wide denominator = 1;

  // A few last digits above `number`, so that a limit which was copied from a printed value admits
  // the fraction that it was printed from.
  static Fraction just_above(double number);

  double value() const;
  Fraction reduced() const;

  std::strong_ordering operator<=>(const Fraction& other) const;
  bool operator==(const Fraction& other) const { return std::is_eq(*this <=> other); }
};

}  // namespace muster::batchplan
