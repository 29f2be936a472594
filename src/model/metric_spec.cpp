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

// In lower case, with '_' between its words.
std::string snake_case(std::string_view name) {
  std::string words;
  for (size_t i = 0; i < name.size(); ++i) {
    const bool starts_word = i > 0 && name[i] >= 'A' && name[i] <= 'Z' && name[i - 1] >= 'a';
    if (starts_word && i > 1) words += '_';
    words += is_word_character(name[i]) ? name[i] : '_';
  }
  return to_lower(words);
}

// The place among the units of time, from the shortest.
std::optional<size_t> rank_as_time(std::string_view unit) {
  constexpr std::array<std::string_view, 7> kTimes = {" ns nsec nanosecond ",
                                                      " us \u00B5s \u03BCs usec microsecond ",
                                                      " ms msec millisecond ",
                                                      " s sec second ",
                                                      " min minute ",
                                                      " h hr hour ",
                                                      " d day "};
  unit = trim(unit);
  if (unit.size() > 2 && unit.ends_with('s') && is_letter(unit.front())) unit.remove_suffix(1);
  for (size_t rank = 0; rank < kTimes.size(); ++rank) {
    if (kTimes[rank].find(" " + std::string(unit) + " ") != kNowhere) return rank;
  }
  return std::nullopt;
}

// Such as "gflops", with or without a prefix.
bool is_unit_of_rate(std::string_view unit) {
  static const std::set<std::string_view> rates = {"bps",  "flops", "fps",  "hz",  "ibps",
                                                   "iops", "ips",   "lups", "ops", "qps",
                                                   "rps",  "sps",   "teps", "tps", "ups"};
  return rates.contains(unit) ||
         (!unit.empty() && is_one_of(unit.front(), "kmgtpe") && rates.contains(unit.substr(1)));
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

std::optional<Goal> goal_by_unit(std::string_view name, std::string_view unit) {
  std::string text = replace_all(to_lower(unit), " per ", "/");
  for (const char* inverse : {"s^-1", "s-1"}) text = replace_all(text, inverse, "/s");
  const std::vector<std::string_view> parts = split(text, '/');
  const std::optional<size_t> above = rank_as_time(parts.front());
  std::optional<size_t> below;
  for (size_t i = 1; i < parts.size() && !below; ++i) below = rank_as_time(parts[i]);
  // A simulation's "ns/day" is a speed, and its "hours/ns" a cost.
  if (above && above == below) return std::nullopt;
  if (above) return below > above ? Goal::kMax : Goal::kMin;
  if (!below && !is_unit_of_rate(trim(parts.front()))) return std::nullopt;
  const std::string words = snake_case(name);
  const bool counts_faults = std::ranges::any_of(split(words, '_'), [](std::string_view word) {
    return word == "err" || word == "error" || word == "errors" || word == "loss";
  });
  return counts_faults ? Goal::kMin : Goal::kMax;
}

Goal likely_goal(std::string_view name, std::string_view unit) {
  if (const std::optional<Goal> goal = goal_by_unit(name, unit)) return *goal;
  static const std::set<std::string_view> high = {
      "acc",  "accuracy", "ap",         "auc",        "auprc", "auroc",     "bandwidth", "bleu",
      "bw",   "dice",     "efficiency", "f1",         "flops", "fps",       "gflops",    "iops",
      "iou",  "map",      "mfu",        "miou",       "ndcg",  "precision", "psnr",      "qps",
      "r2",   "recall",   "return",     "reward",     "rouge", "score",     "speed",     "speedup",
      "ssim", "success",  "tflops",     "throughput", "top"};
  static const std::set<std::string_view> low = {"err", "error", "latency", "loss", "ms", "time"};
  const std::string words = snake_case(name);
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
