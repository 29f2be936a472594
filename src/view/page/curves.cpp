#include "view/page/curves.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

namespace muster::page {
namespace {

charts::Point mean_point(double x, const std::vector<double>& ys) {
  const auto count = static_cast<double>(ys.size());
  const double mean = std::accumulate(ys.begin(), ys.end(), 0.0) / count;
  double squares = 0;
  for (const double y : ys) squares += (y - mean) * (y - mean);
  return {x, mean, count > 1 ? std::sqrt(squares / (count - 1)) : NAN};
}

std::optional<double> value_at(const Curve& curve, double x) {
  const size_t after = std::ranges::upper_bound(curve.xs, x) - curve.xs.begin();
  if (after > 0 && curve.xs[after - 1] == x) return curve.values[after - 1];
  if (after == 0 || after == curve.xs.size()) return std::nullopt;
  const double share = (x - curve.xs[after - 1]) / (curve.xs[after] - curve.xs[after - 1]);
  return std::lerp(curve.values[after - 1], curve.values[after], share);
}

}  // namespace

Curve bounded_curve(std::span<const double> values, size_t stride, std::span<const double> xs,
                    size_t most) {
  size_t step = 1;
  while (values.size() / step > most) step *= 2;
  const bool has_steps =
      std::ranges::is_sorted(xs) && (xs.size() == 1 || (!xs.empty() && xs.front() < xs.back()));
  Curve curve{.stride = stride * step};
  for (size_t i = 0; i < values.size(); i += step) {
    curve.values.push_back(values[i]);
    if (has_steps) curve.xs.push_back(xs[i]);
  }
  return curve;
}

bool keeps_step(const Curve& counter, const Curve& curve, bool has_succeeded) {
  return counter.stride == curve.stride &&
         std::abs(std::ssize(counter.values) - std::ssize(curve.values)) <=
             (has_succeeded ? 0 : 1) &&
         std::ranges::adjacent_find(counter.values, std::greater_equal()) == counter.values.end();
}

std::vector<charts::Point> mean_in_order(std::span<const CurvePair> curves) {
  size_t stride = 1;
  for (const CurvePair& curve : curves) stride = std::max(stride, curve.y->stride);
  std::vector<charts::Point> points;
  for (size_t at = 0;; at += stride) {
    const auto reaches = [&](const Curve* curve) {
      return at / curve->stride < curve->values.size();
    };
    std::vector<double> ys;
    auto place = static_cast<double>(at + 1);
    for (const auto& [y, x] : curves) {
      if (!reaches(y) || (x != nullptr && !reaches(x))) continue;
      if (x != nullptr) place = x->values[at / x->stride];
      ys.push_back(y->values[at / y->stride]);
    }
    if (ys.empty()) return points;
    points.push_back(mean_point(place, ys));
  }
}

std::vector<charts::Point> mean_by_step(std::span<const CurvePair> curves) {
  std::vector<charts::Point> points;
  if (curves.empty()) return points;
  const CurvePair& longest = *std::ranges::max_element(
      curves, {}, [](const CurvePair& curve) { return curve.y->xs.back(); });
  const std::vector<double>& steps = longest.y->xs;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (i + 1 < steps.size() && steps[i + 1] == steps[i]) continue;
    std::vector<double> ys;
    for (const CurvePair& curve : curves) {
      if (const auto y = value_at(*curve.y, steps[i])) ys.push_back(*y);
    }
    const auto x = longest.x != nullptr ? value_at(*longest.x, steps[i]) : steps[i];
    if (x) points.push_back(mean_point(*x, ys));
  }
  return points;
}

}  // namespace muster::page
