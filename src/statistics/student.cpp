#include "statistics/student.h"

#include <cmath>

#include "statistics/laws.h"

namespace muster {
namespace {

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
