#include "search/forecast.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <tuple>

#include "search/thinning.h"
#include "statistics/laws.h"

namespace muster::search {
namespace {

constexpr size_t kMostRanked = 400;  // The trials of each kind that a model sees.
constexpr size_t kMostLatest = 100;
constexpr size_t kMostFittedLabels = 80;
constexpr size_t kLeaders = 5;
constexpr int kFitSteps = 25;
constexpr double kRunningNoiseShare = 0.1;  // With all of the noise, they would hardly repel.

// Of the trials that a model sees, the kernel is fitted to half, once they are many.
FitEffort effort_for(size_t points) {
  return {std::clamp<size_t>(points / 2, 100, 200), kFitSteps};
}

std::vector<const Trial*> latest(std::vector<const Trial*> trials, size_t most) {
  std::ranges::sort(trials, std::greater());  // They all point into one array.
  trials.resize(std::min(trials.size(), most));
  return trials;
}

std::vector<const Trial*> joined(std::vector<const Trial*> trials,
                                 const std::vector<const Trial*>& more) {
  trials.insert(trials.end(), more.begin(), more.end());
  return trials;
}

// The logarithm of the mean of max(0, z - X), for a standard normal X.
double log_normal_shortfall(double z) {
  constexpr double kFarTail = -6;  // Beyond it the two terms cancel, and a series takes over.
  const double log_height = -z * z / 2 - std::log(2 * std::numbers::pi) / 2;
  if (z < kFarTail) return log_height - std::log(z * z + 3);
  return std::log(z * normal_probability(z) + std::exp(log_height));
}

struct RankedModel {
  std::vector<const Trial*> trials;  // Those that it has seen.
  LossModel model;
};

// It sees the best, some of each rank, and the latest. Without those, a long search would go back
// to a place that had just disappointed it.
RankedModel model_ranked(std::span<const Dimension> dimensions, const Evidence& evidence) {
  const std::vector<const Trial*>& ranked = evidence.ranked;
  const std::vector<const Trial*> spread = thinned(ranked, kMostRanked, kMostRanked / 3);
  const Trial* const first_latest = latest(ranked, kMostLatest).back();
  std::vector<const Trial*> trials;
  std::vector<double> losses;
  for (size_t rank = 0; rank < ranked.size(); ++rank) {
    const Trial* trial = ranked[rank];
    const bool is_worst = trial == ranked.back();  // Its loss may be the only one that differs.
    if (is_worst || trial >= first_latest || std::ranges::find(spread, trial) != spread.end()) {
      trials.push_back(trial);
      losses.push_back(evidence.losses[rank]);
    }
  }
  LossModel model = fit_loss_model(axes_of(dimensions), points_of(dimensions, trials), losses,
                                   warps_for(losses), effort_for(trials.size()));
  return {std::move(trials), std::move(model)};
}

}  // namespace

std::optional<Improvement> Improvement::from(std::span<const Dimension> dimensions,
                                             const Evidence& evidence) {
  if (!evidence.has_losses_to_model()) return std::nullopt;
  RankedModel ranked = model_ranked(dimensions, evidence);
  Improvement improvement(std::move(ranked.model.process));
  improvement.find_leaders(dimensions, ranked.trials);
  const std::vector<const Trial*> unsuccessful =
      joined(joined(evidence.failed, evidence.diverged), evidence.cut_short);
  improvement.allow_for_unsuccessful(points_of(dimensions, latest(unsuccessful, kMostLatest)));
  improvement.allow_for_running(points_of(dimensions, latest(evidence.running, kMostLatest)));
  return improvement;
}

// Trials outside the present ranges come last, since their results can no longer be had.
void Improvement::find_leaders(std::span<const Dimension> dimensions,
                               std::span<const Trial* const> trials) {
  const std::vector<double> means = process_.means(points_of(dimensions, trials));
  std::vector<std::tuple<bool, double, size_t>> standings;
  standings.reserve(trials.size());
  for (size_t i = 0; i < trials.size(); ++i) {
    standings.emplace_back(!is_in_range(dimensions, trials[i]->setting), means[i], i);
  }
  std::ranges::sort(standings);
  best_ = std::get<double>(standings.front());
  for (const auto& [is_outside, mean, i] : standings) {
    if (leaders_.size() < kLeaders) leaders_.push_back(trials[i]->setting);
  }
}

// Such a trial counts as somewhat worse than expected, which takes the lure of the unknown from
// its place. As the worst of all it would make a cliff, and the best settings often lie at its top.
void Improvement::allow_for_unsuccessful(std::span<const Point> points) {
  std::vector<double> values;
  for (const auto& [mean, deviation] : process_.beliefs(points)) {
    values.push_back(std::max(mean + deviation, best_));
  }
  process_.assume(points, values, 1);
}

// A running trial counts as if it had done just as expected, so little is left to gain near it.
void Improvement::allow_for_running(std::span<const Point> points) {
  const std::vector<double> means = process_.means(points);
  for (const double mean : means) best_ = std::min(best_, mean);
  process_.assume(points, means, kRunningNoiseShare);
}

std::vector<double> Improvement::log_expected(std::span<const Point> points) const {
  const double noise = process_.noise();
  std::vector<double> logarithms;
  for (const auto& [mean, deviation] : process_.beliefs(points)) {
    // A trial teaches little where the noise is larger than the doubt that is left.
    const double worth = 1 - noise / std::hypot(noise, deviation);
    logarithms.push_back(std::log(worth * deviation + std::numeric_limits<double>::min()) +
                         log_normal_shortfall((best_ - mean) / deviation));
  }
  return logarithms;
}

// A regression on -1 for a trial that finished and 1 for one that failed, with those that were cut
// short in between by their ranks. Failures that have nothing to do with the setting end up as
// noise.
std::optional<Chance> Chance::of_success(std::span<const Dimension> dimensions,
                                         const Evidence& evidence) {
  std::vector<const Trial*> trials = thinned(evidence.ranked, kMostLatest, kMostLatest / 3);
  std::vector<double> labels(trials.size(), -1);
  const std::vector<const Trial*> cut_short = thinned(evidence.cut_short, kMostLatest);
  for (size_t rank = 0; rank < cut_short.size(); ++rank) {
    trials.push_back(cut_short[rank]);
    labels.push_back(2 * static_cast<double>(rank + 1) / static_cast<double>(cut_short.size()) - 1);
  }
  for (const Trial* trial : latest(joined(evidence.failed, evidence.diverged), kMostLatest)) {
    trials.push_back(trial);
    labels.push_back(1);
  }
  if (labels.empty() || labels.front() == labels.back()) return std::nullopt;

  const std::vector<Axis> axes = axes_of(dimensions);
  const std::vector<Point> points = points_of(dimensions, trials);
  const Targets targets{thinned(labels, kMostFittedLabels)};
  const KernelFit fit =
      fit_kernel(axes, thinned(points, kMostFittedLabels), {&targets, 1}, kFitSteps);
  return Chance(GaussianProcess(axes, fit.kernel, points, labels), 0);
}

std::optional<Chance> Chance::of_leading(std::span<const Dimension> dimensions,
                                         const Evidence& evidence) {
  if (!evidence.has_losses_to_model()) return std::nullopt;
  LossModel model = model_ranked(dimensions, evidence).model;
  const double limit = model.warp.apply(evidence.losses[evidence.losses.size() / 10]);
  return Chance(std::move(model.process), limit);
}

std::vector<double> Chance::log_probability(std::span<const Point> points) const {
  std::vector<double> logarithms;
  for (const auto& [mean, deviation] : process_.beliefs(points)) {
    const double z = (limit_ - mean) / std::hypot(deviation, process_.noise());
    logarithms.push_back(std::log(normal_probability(z) + std::numeric_limits<double>::min()));
  }
  return logarithms;
}

}  // namespace muster::search
