#include "search/dimension.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>

#include "statistics/laws.h"

namespace muster::search {
namespace {

using Law = Dimension::Law;

constexpr int kReadableDigits = 6;
constexpr int kExactDigits = 15;  // Enough to make 0.3 of 3 * 0.1.
constexpr double kMostCounted = 1e9;
constexpr double kNormalTail = 1e-9;  // A normal law is cut off where this much lies beyond.

double with_digits(double value, int digits) {
  std::array<char, 32> text{};
  const auto written = std::to_chars(text.data(), text.data() + text.size(), value,
                                     std::chars_format::scientific, digits - 1);
  std::from_chars(text.data(), written.ptr, value);
  return value;
}

// origin + index * step, without the error that binary fractions leave.
double on_grid(double origin, double index, double step) {
  const double value = origin + index * step;
  if (step == std::floor(step) && origin == std::floor(origin)) return value + 0.0;
  return std::abs(value) < step * 1e-9 ? 0 : with_digits(value, kExactDigits);
}

double last_step(const Dimension& of) { return std::floor((of.high - of.low) / of.step + 1e-9); }

// With a step, the ends get half of one more, so that they are as likely as their neighbours.
std::pair<double, double> scaled_ends(const Dimension& of) {
  if (of.step == 0 && !of.is_logarithmic) return {of.low, of.high};
  if (of.step == 0) return {std::log(of.low), std::log(of.high)};
  const double high = of.low + (last_step(of) + 0.5) * of.step;
  if (!of.is_logarithmic) return {of.low - of.step / 2, high};
  return {std::log(std::max(of.low - of.step / 2, of.low / 2)), std::log(high)};
}

double unrounded_quantile(const Dimension& of, double unit) {
  if (of.law == Law::kBeta) return beta_quantile(unit, of.low, of.high);
  double scaled = 0;
  if (of.law == Law::kNormal) {
    scaled = of.low + of.high * normal_quantile(std::clamp(unit, kNormalTail, 1 - kNormalTail));
  } else {
    const auto [low, high] = scaled_ends(of);
    scaled = std::lerp(low, high, unit);
  }
  return of.is_logarithmic ? std::exp(scaled) : scaled;
}

double unrounded_unit(const Dimension& of, double value) {
  if (of.law == Law::kBeta) return beta_probability(std::clamp(value, 0.0, 1.0), of.low, of.high);
  if (of.is_logarithmic && value <= 0) return of.law == Law::kNormal ? 0 : -1;
  const double scaled = of.is_logarithmic ? std::log(value) : value;
  if (of.law == Law::kNormal) return normal_probability((scaled - of.low) / of.high);
  const auto [low, high] = scaled_ends(of);
  return (scaled - low) / (high - low);
}

// The share of the levels before this place, which may be one past the last.
double share_before(const Dimension& of, size_t place) {
  if (of.weights.empty()) return static_cast<double>(place) / static_cast<double>(of.levels.size());
  const auto first = of.weights.begin();
  return std::accumulate(first, first + static_cast<ptrdiff_t>(place), 0.0) /
         std::accumulate(first, of.weights.end(), 0.0);
}

double level_at(const Dimension& of, double unit) {
  size_t low = 0;
  for (size_t high = of.levels.size() - 1; low < high;) {
    const size_t middle = (low + high + 1) / 2;
    share_before(of, middle) <= unit ? low = middle : high = middle - 1;
  }
  return of.levels[low];
}

double unit_among_levels(const Dimension& of, double value) {
  const auto middle_of = [&](size_t place) {
    return (share_before(of, place) + share_before(of, place + 1)) / 2;
  };
  const std::vector<double>& levels = of.levels;
  if (value < levels.front()) return -middle_of(0);
  if (value > levels.back()) return 2 - middle_of(levels.size() - 1);
  const size_t above = std::ranges::lower_bound(levels, value) - levels.begin();
  if (levels[above] == value) return middle_of(above);
  return std::lerp(middle_of(above - 1), middle_of(above),
                   (value - levels[above - 1]) / (levels[above] - levels[above - 1]));
}

}  // namespace

double Dimension::quantile(double unit) const {
  if (has_levels()) return level_at(*this, unit);
  const double value = unrounded_quantile(*this, unit);
  if (round > 0) return on_grid(0, std::nearbyint(value / round), round);
  if (step == 0) return value;
  return on_grid(low, std::clamp(std::round((value - low) / step), 0.0, last_step(*this)), step);
}

double Dimension::value_at(double unit) const {
  double value = quantile(unit);
  if (has_levels() || step > 0 || round > 0) return value;
  int digits = kReadableDigits;
  if (law != Law::kBeta && !(law == Law::kNormal && is_logarithmic)) {
    const double width = law == Law::kNormal ? high : high - low;
    digits += static_cast<int>(std::max(0.0, std::log10(std::abs(low) / width) - 1));
  }
  value = with_digits(value, std::min(digits, kExactDigits));
  return law == Law::kUniform ? std::clamp(value, low, high) : value;
}

double Dimension::unit_of(double value) const {
  if (has_levels()) return unit_among_levels(*this, value);
  const double half = (step + round) / 2;
  if (half == 0 || !contains(value)) return unrounded_unit(*this, value);
  return (std::max(unrounded_unit(*this, value - half), 0.0) +
          std::min(unrounded_unit(*this, value + half), 1.0)) /
         2;
}

bool Dimension::contains(double value) const {
  if (has_levels()) return std::ranges::binary_search(levels, value);
  if (law == Law::kUniform && round == 0) return low <= value && value <= high;
  return quantile(0) <= value && value <= quantile(1);
}

bool Dimension::can_give(double value) const {
  return contains(value) && (!is_discrete() || value_at(unit_of(value)) == value);
}

std::optional<int64_t> Dimension::count() const {
  if (has_levels()) return std::ssize(levels);
  if (step == 0 && round == 0) return std::nullopt;
  const double steps = std::round((quantile(1) - quantile(0)) / (step + round));
  return steps < kMostCounted ? std::optional(static_cast<int64_t>(steps) + 1) : std::nullopt;
}

double Dimension::nth(int64_t index) const {
  if (has_levels()) return levels[index];
  if (step > 0) return on_grid(low, static_cast<double>(index), step);
  return on_grid(0, std::round(quantile(0) / round) + static_cast<double>(index), round);
}

}  // namespace muster::search
