#include "metrics/statistics/student.h"

#include <cmath>

namespace muster {
namespace {

constexpr double kTolerance = 1e-14;
constexpr int kMostRounds = 10'000;

double log_beta(double a, double b) { return std::lgamma(a) + std::lgamma(b) - std::lgamma(a + b); }

// 1 + d1 / (1 + d2 / (1 + ...)), the continued fraction of the incomplete beta function, by Lentz's
// method.
double beta_fraction(double x, double a, double b) {
  const auto away_from_zero = [](double value) { return value == 0 ? 1e-300 : value; };
  double fraction = 1;
  double numerators = 1;
  double denominators = 0;
  for (int round = 1; round <= kMostRounds; ++round) {
    const double m = std::floor(round / 2.0);
    const double term = x * (round % 2 == 0 ? m * (b - m) : -(a + m) * (a + b + m)) /
                        ((a + round - 1) * (a + round));
    denominators = 1 / away_from_zero(1 + term * denominators);
    numerators = away_from_zero(1 + term / numerators);
    fraction *= numerators * denominators;
    if (std::abs(numerators * denominators - 1) < kTolerance) break;
  }
  return fraction;
}

// `rest` is 1 - x, which the caller knows more exactly.
double incomplete_beta(double x, double rest, double a, double b) {
  const double front = std::exp(a * std::log(x) + b * std::log(rest) - log_beta(a, b));
  if (x < (a + 1) / (a + b + 2)) return front / a / beta_fraction(x, a, b);
  return 1 - front / b / beta_fraction(rest, b, a);
}

double density(double t, double freedom) {
  return std::exp(-(freedom + 1) / 2 * std::log1p(t * t / freedom) - log_beta(freedom / 2, 0.5)) /
         std::sqrt(freedom);
}

}  // namespace

double two_sided_p(double t, double freedom) {
  const double square = t * t;
  if (std::isinf(square)) return 0;
  return incomplete_beta(freedom / (freedom + square), square / (freedom + square), freedom / 2,
                         0.5);
}

// Newton's method. The tail is convex, so from below it never overshoots.
double critical_t(double freedom) {
  double t = 1.95;
  for (int round = 0; round < 100; ++round) {
    const double step = (two_sided_p(t, freedom) - 0.05) / (2 * density(t, freedom));
    t += step;
    if (!(step > 1e-9 * t)) break;
  }
  return t;
}

}  // namespace muster
