#include "model/metric_spec.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/strings.h"

namespace muster {
namespace {

// In the order of the enumeration.
constexpr std::array<std::string_view, 9> kNames{"last",   "first", "min",   "max", "mean",
                                                 "median", "sum",   "count", "std"};

using Values = std::span<const double>;

double sum_of(Values values) { return std::accumulate(values.begin(), values.end(), 0.0); }
double mean_of(Values values) { return sum_of(values) / static_cast<double>(values.size()); }

double median_of(Values values) {
  if (std::ranges::any_of(values, [](double value) { return std::isnan(value); })) return NAN;
  std::vector<double> copy(values.begin(), values.end());
  const auto middle = copy.begin() + std::ssize(copy) / 2;
  std::ranges::nth_element(copy, middle);
  if (copy.size() % 2 == 1) return *middle;
  return *std::max_element(copy.begin(), middle) / 2 + *middle / 2;
}

double deviation_of(Values values) {
  if (values.size() == 1) return 0;
  const double mean = mean_of(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

double fold(Values values, double (*choose)(double, double)) {
  return std::accumulate(values.begin(), values.end(), values.front(), choose);
}

}  // namespace

std::string_view name_of(Reduce how) { return kNames[static_cast<size_t>(how)]; }

std::optional<Reduce> parse_reduce(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<Reduce>(found - kNames.begin());
}

MetricSpec logged_metric(std::string name) {
  MetricSpec spec{.name = name, .goal = known_goal(name)};
  spec.logged = std::move(name);
  return spec;
}

bool has_wildcard(std::span<const MetricSpec> metrics) {
  return std::ranges::any_of(metrics, &MetricSpec::is_wildcard);
}

std::string expression_name(std::string_view name) {
  std::string written = !name.empty() && is_digit(name.front()) ? "_" : "";
  bool has_gap = false;
  for (const char c : name) {
    const bool is_kept = is_word_character(c);
    if (is_kept && has_gap && !written.empty()) written += '_';
    if (is_kept) written += c;
    has_gap = !is_kept;
  }
  return written;
}

std::string nearest_logged(std::string_view name, const std::vector<std::string>& logged) {
  constexpr size_t kMostListed = 8;
  if (logged.empty()) return "no log of it was found";
  const std::string wanted = to_lower(expression_name(name));
  std::vector<std::string> near;
  for (const std::string& other : logged) {
    const std::string written = to_lower(expression_name(other));
    const bool is_near = written.find(wanted) != kNowhere || wanted.ends_with("_" + written) ||
                         is_misspelling(wanted, {written});
    if (is_near && near.size() < kMostListed) near.push_back("'" + other + "'");
  }
  if (near.empty()) return suggest(name, logged);
  return near.size() == 1 ? "did you mean " + near.front() + "?"
                          : "the nearest names are " + join(near, ", ");
}

std::vector<std::string> reduce_names() { return {kNames.begin(), kNames.end()}; }

std::optional<double> reduce(std::span<const double> values, Reduce how) {
  if (values.empty() && how != Reduce::kCount) return std::nullopt;
  switch (how) {
    case Reduce::kLast: return values.back();
    case Reduce::kFirst: return values.front();
    case Reduce::kMin: return fold(values, std::fmin);
    case Reduce::kMax: return fold(values, std::fmax);
    case Reduce::kMean: return mean_of(values);
    case Reduce::kMedian: return median_of(values);
    case Reduce::kSum: return sum_of(values);
    case Reduce::kCount: return static_cast<double>(values.size());
    case Reduce::kStd: return deviation_of(values);
  }
  return std::nullopt;
}

}  // namespace muster
