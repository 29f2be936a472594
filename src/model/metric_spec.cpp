#include "model/metric_spec.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <set>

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

Goal likely_goal(std::string_view name) {
  static const std::set<std::string_view> high = {
      "acc",  "accuracy", "ap",         "auc",        "auprc", "auroc",     "bandwidth", "bleu",
      "bw",   "dice",     "efficiency", "f1",         "flops", "fps",       "gflops",    "iops",
      "iou",  "map",      "mfu",        "miou",       "ndcg",  "precision", "psnr",      "qps",
      "r2",   "recall",   "return",     "reward",     "rouge", "score",     "speed",     "speedup",
      "ssim", "success",  "tflops",     "throughput", "top"};
  static const std::set<std::string_view> low = {"err", "error", "latency", "loss", "ms", "time"};
  std::string words;
  for (size_t i = 0; i < name.size(); ++i) {
    const bool starts_word = i > 0 && name[i] >= 'A' && name[i] <= 'Z' && name[i - 1] >= 'a';
    if (starts_word && i > 1) words += '_';
    words += is_word_character(name[i]) ? name[i] : '_';
  }
  words = to_lower(words);
  // "per" speaks of a rate only before a unit of time.
  bool is_high =
      words.ends_with("per_s") || words.ends_with("per_sec") || words.ends_with("per_second");
  for (const std::string_view word : split(words, '_')) {
    const std::string_view stem = word.substr(0, word.find_last_not_of("0123456789") + 1);
    if (low.contains(stem)) return Goal::kMin;
    is_high |= high.contains(word) || high.contains(stem) ||
               (stem.ends_with('s') && high.contains(stem.substr(0, stem.size() - 1)));
  }
  return is_high ? Goal::kMax : Goal::kMin;
}

bool is_better(double value, double other, Goal goal) {
  if (std::isnan(value) || std::isnan(other)) return !std::isnan(value);
  return goal == Goal::kMin ? value < other : value > other;
}

}  // namespace muster
