#include "view/charts/scale.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

namespace muster::charts {
namespace {

constexpr double kLargest = 1e300;  // Leaves room for rounding the ends.
constexpr double kSmallest = 1e-300;
constexpr double kWantedSteps = 5;
constexpr double kSlack = 1e-9;  // For rounding errors.

double round_step(double span) {
  const double rough = span / kWantedSteps;
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const double factor = rough / power;
  return power * (factor <= 1.2 ? 1 : factor <= 2.5 ? 2 : factor <= 6 ? 5 : 10);
}

int exponent_of(double value) { return static_cast<int>(std::floor(std::log10(value) + kSlack)); }

// `value` with as many digits as `step` needs, and in the notation that suits `largest`.
std::string tick_label(double value, double step, double largest) {
  if (value == 0) return "0";
  const std::string sign = value < 0 ? "−" : "";
  const int exponent = exponent_of(largest);
  if (exponent < 6 && exponent > -5) {
    return fmt::format("{}{:.{}f}", sign, std::abs(value), std::max(-exponent_of(step), 0));
  }
  return fmt::format("{}{:.{}f}e{}", sign, std::abs(value) / std::pow(10, exponent),
                     std::max(exponent - exponent_of(step), 0), exponent);
}

}  // namespace

bool can_show(const Axis& axis, double value) {
  return std::abs(value) < kLargest && (!axis.is_log || value > kSmallest);
}

bool suits_log_axis(std::vector<double> values, double least_ratio) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  std::ranges::sort(values);
  if (values.size() < 3 || values.front() <= 0) return false;
  const double low = values.front();
  const double high = values.back();
  const double median = (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
  return high / low >= least_ratio && median < low + 0.35 * (high - low);
}

Scale::Scale(const Axis& axis, const std::vector<double>& values, Ends ends)
    : is_log_(axis.is_log), ticks_(axis.ticks) {
  double low = INFINITY;
  double high = -low;
  const auto cover = [&](double value) {
    if (!can_show(axis, value)) return;
    low = std::min(low, value);
    high = std::max(high, value);
  };
  std::ranges::for_each(values, cover);
  std::erase_if(ticks_, [&](const Tick& tick) { return !can_show(axis, tick.value); });
  for (const Tick& tick : ticks_) cover(tick.value);
  if (axis.has_zero) cover(0);
  if (axis.reaches) cover(*axis.reaches);
  if (low > high) low = high = 1;

  if (axis.is_categorical) {
    low -= 0.5;
    high += 0.5;
  } else if (high - low <= std::max(std::abs(high) * 1e-12, kSmallest)) {
    const bool is_zero = !is_log_ && std::abs(high) < kSmallest / kSlack;
    low -= is_zero ? 0 : std::abs(low) / 10;
    high += is_zero ? 1 : std::abs(high) / 10;
  }
  low_ = stretched(low);
  high_ = stretched(high);
  if (!axis.is_categorical && (is_log_ || !ticks_.empty())) {
    const double margin = (high_ - low_) * 0.06;
    low_ -= margin;
    high_ += margin;
  }
  if (!ticks_.empty()) return;
  if (is_log_ && high_ - low_ >= 1) {
    tick_by_factors();
  } else {
    tick_evenly(low, high, is_log_ && low < round_step(high - low) ? Ends::kTight : ends);
  }
}

double Scale::stretched(double value) const {
  return is_log_ ? std::log10(std::max(value, kSmallest)) : value;
}

double Scale::share(double value) const {
  return std::clamp((stretched(value) - low_) / (high_ - low_), 0.0, 1.0);
}

void Scale::tick_evenly(double low, double high, Ends ends) {
  const double step = round_step(high - low);
  const bool is_round = ends == Ends::kRound;
  const double first = is_round ? std::floor(low / step + kSlack) : std::ceil(low / step - kSlack);
  const double last = is_round ? std::ceil(high / step - kSlack) : std::floor(high / step + kSlack);
  const double largest = std::max(std::abs(first), std::abs(last)) * step;
  for (int i = 0; first + i <= last; ++i) {
    const double value = (first + i) * step;
    ticks_.push_back({value, tick_label(value, step, largest)});
  }
  if (!is_round) return;
  low_ = stretched(first * step);
  high_ = stretched(last * step);
}

void Scale::tick_by_factors() {
  const double decades = high_ - low_;
  const int stride = static_cast<int>(std::ceil(decades / 7));
  for (int exponent = static_cast<int>(std::floor(low_)); exponent <= high_; ++exponent) {
    for (const double factor : {1, 2, 5}) {
      const double power = std::pow(10, exponent);
      const double place = exponent + std::log10(factor);
      const bool is_wanted = factor == 1 ? exponent % stride == 0 : decades < 2.5;
      if (!is_wanted || place < low_ || place > high_) continue;
      ticks_.push_back({factor * power, tick_label(factor * power, power, power)});
    }
  }
}

}  // namespace muster::charts
