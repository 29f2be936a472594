#include "statistics/laws.h"

#include <cmath>
#include <numbers>

namespace muster {
namespace {

constexpr double kTolerance = 1e-14;
constexpr int kMostRounds = 10'000;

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

// The x between `low` and `high` at which a rising function reaches `wanted`.
double solve_by_halves(const auto& function, double wanted, double low, double high) {
  for (int round = 0; round < 64; ++round) {
    const double middle = (low + high) / 2;
    (function(middle) < wanted ? low : high) = middle;
  }
  return (low + high) / 2;
}

// std::lgamma() writes its sign to a global, so two threads must not call it.
double log_gamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

}  // namespace

double log_beta(double a, double b) { return log_gamma(a) + log_gamma(b) - log_gamma(a + b); }

double incomplete_beta(double x, double rest, double a, double b) {
  const double front = std::exp(a * std::log(x) + b * std::log(rest) - log_beta(a, b));
  if (x < (a + 1) / (a + b + 2)) return front / a / beta_fraction(x, a, b);
  return 1 - front / b / beta_fraction(rest, b, a);
}

double beta_probability(double x, double a, double b) {
  return x <= 0 || x >= 1 ? x : incomplete_beta(x, 1 - x, a, b);
}

double beta_quantile(double probability, double a, double b) {
  if (probability <= 0 || probability >= 1) return probability;
  return solve_by_halves([&](double x) { return beta_probability(x, a, b); }, probability, 0, 1);
}

double normal_probability(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

// Newton's method on the logarithm of the lower tail. That is concave, so from below it never
// overshoots.
double normal_quantile(double probability) {
  if (probability > 0.5) return -normal_quantile(1 - probability);
  if (probability == 0.5) return 0;
  double x = -std::sqrt(-2 * std::log(probability));
  for (int round = 0; round < 50; ++round) {
    const double tail = normal_probability(x);
    const double height = std::exp(-x * x / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
    const double step = std::log(probability / tail) * tail / height;
    x += step;
    if (!(step > 1e-12)) break;
  }
  return x;
}

}  // namespace muster
