#include "batchplan/fraction.h"

#include <cmath>
#include <limits>
#include <utility>

namespace muster::batchplan {

Fraction Fraction::just_above(double number) {
  constexpr int kBits = std::numeric_limits<double>::digits;
  return {static_cast<Wide>(std::ldexp(number * (1 + 1e-15), kBits)), Wide{1} << kBits};
}

double Fraction::value() const {
  return static_cast<double>(numerator) / static_cast<double>(denominator);
}

Fraction Fraction::reduced() const {
  Wide divisor = numerator;
  for (Wide rest = denominator; rest != 0;) divisor = std::exchange(rest, divisor % rest);
  return {numerator / divisor, denominator / divisor};
}

// Cross products could overflow, so this compares continued fractions term by term.
std::strong_ordering Fraction::operator<=>(const Fraction& other) const {
  const Wide whole = numerator / denominator;
  const Wide other_whole = other.numerator / other.denominator;
  if (whole != other_whole) return whole <=> other_whole;
  const Wide rest = numerator - whole * denominator;
  const Wide other_rest = other.numerator - whole * other.denominator;
  if (rest == 0 || other_rest == 0) return rest <=> other_rest;
  return Fraction{other.denominator, other_rest} <=> Fraction{denominator, rest};
}

}  // namespace muster::batchplan
