#include "search/minimise.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace muster::search {
namespace {

constexpr double kLongestStep = 2;
constexpr double kShareOfPromisedGain = 1e-4;  // That a step must reach: Armijo's rule.
constexpr double kBacktracking = 0.3;

using Numbers = std::vector<double>;

struct Step {
  Numbers move;
  Numbers gradient_change;
};

double dot(const Numbers& a, const Numbers& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Numbers plus(Numbers a, double factor, const Numbers& b) {
  for (size_t i = 0; i < a.size(); ++i) a[i] += factor * b[i];
  return a;
}

// The gradient times the inverse of the curvature that `steps` have shown.
Numbers uphill(Numbers gradient, const std::vector<Step>& steps) {
  if (steps.empty()) return gradient;
  Numbers shares(steps.size());
  for (size_t i = steps.size(); i-- > 0;) {
    const auto& [move, change] = steps[i];
    shares[i] = dot(move, gradient) / dot(move, change);
    gradient = plus(std::move(gradient), -shares[i], change);
  }
  const Step& last = steps.back();
  const double scale =
      dot(last.move, last.gradient_change) / dot(last.gradient_change, last.gradient_change);
  for (double& slope : gradient) slope *= scale;
  for (size_t i = 0; i < steps.size(); ++i) {
    const auto& [move, change] = steps[i];
    const double share = shares[i] - dot(change, gradient) / dot(move, change);
    gradient = plus(std::move(gradient), share, move);
  }
  return gradient;
}

double first_length(const Numbers& direction) {
  double longest = kLongestStep;
  for (const double part : direction) longest = std::max(longest, std::abs(part));
  return kLongestStep / longest;
}

}  // namespace

std::vector<double> minimise(const SmoothFunction& function, std::vector<double> start,
                             double tolerance, int most_calls) {
  Numbers x = std::move(start);
  Numbers gradient(x.size());
  double value = function(x, gradient);
  if (!std::isfinite(value)) return x;

  std::vector<Step> steps;
  Numbers direction = gradient;
  double length = first_length(direction);
  for (int calls = 1; calls < most_calls; ++calls) {
    const Numbers next = plus(x, -length, direction);
    Numbers next_gradient(x.size());
    const double gain = value - function(next, next_gradient);
    if (!(gain >= kShareOfPromisedGain * length * dot(gradient, direction))) {
      length *= kBacktracking;
      continue;
    }
    Step step{plus(next, -1, x), plus(next_gradient, -1, gradient)};
    if (dot(step.move, step.gradient_change) > 0) steps.push_back(std::move(step));
    x = next;
    gradient = std::move(next_gradient);
    value -= gain;
    direction = uphill(gradient, steps);
    if (gain < tolerance && dot(gradient, direction) < tolerance) break;
    length = first_length(direction);
  }
  return x;
}

}  // namespace muster::search
