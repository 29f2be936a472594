#include "statistics/summary.h"

#include <algorithm>
#include <numeric>

#include "statistics/student.h"

namespace muster {
namespace {

double count_in(const Summary& summary) { return static_cast<double>(summary.n); }

Difference judge(double estimate, double standard_error, double freedom) {
  if (!std::isfinite(estimate) || !std::isfinite(standard_error)) return {estimate};
  if (standard_error == 0) return {estimate, 0, estimate == 0 ? 1.0 : 0.0};
  return {estimate, critical_t(freedom) * standard_error,
          two_sided_p(estimate / standard_error, freedom)};
}

}  // namespace

Summary summarise(std::span<const double> values) {
  Summary summary{.n = values.size()};
  if (values.empty()) return summary;
  const double n = count_in(summary);
  // Equal values must not get a spread from the rounding of their sum.
  const bool are_equal = std::ranges::count(values, values.front()) == std::ssize(values);
  summary.mean =
      are_equal ? values.front() : std::accumulate(values.begin(), values.end(), 0.0) / n;
  if (values.size() < 2) return summary;

  double squares = 0;
  for (const double value : values) squares += (value - summary.mean) * (value - summary.mean);
  summary.deviation = std::sqrt(squares / (n - 1));
  summary.margin = difference_from_zero(summary).margin;
  return summary;
}

Difference difference_from_zero(const Summary& sample) {
  return judge(sample.mean, sample.deviation / std::sqrt(count_in(sample)), count_in(sample) - 1);
}

Difference difference_between(const Summary& before, const Summary& after) {
  const double estimate = after.mean - before.mean;
  if (before.n < 2 || after.n < 2) {
    const Summary& repeated = before.n < 2 ? after : before;
    const double n = count_in(repeated);
    return judge(estimate, repeated.deviation * std::sqrt(1 + 1 / n), n - 1);
  }
  const double first = before.deviation / std::sqrt(count_in(before));
  const double error = std::hypot(first, after.deviation / std::sqrt(count_in(after)));
  const double share = std::pow(first / error, 2);
  const double freedom = 1 / (share * share / (count_in(before) - 1) +
                              (1 - share) * (1 - share) / (count_in(after) - 1));
  return judge(estimate, error, freedom);
}

std::vector<double> correct_for_many(std::span<const double> p_values) {
  std::vector<size_t> order;
  for (size_t i = 0; i < p_values.size(); ++i) {
    if (!std::isnan(p_values[i])) order.push_back(i);
  }
  std::ranges::sort(order, {}, [&](size_t i) { return p_values[i]; });
  std::vector<double> corrected(p_values.size(), NAN);
  double highest = 0;
  size_t left = order.size();
  for (const size_t i : order) {
    highest = std::clamp(p_values[i] * static_cast<double>(left--), highest, 1.0);
    corrected[i] = highest;
  }
  return corrected;
}

}  // namespace muster
