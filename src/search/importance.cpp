#include "search/importance.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "search/evidence.h"
#include "search/loss_model.h"
#include "search/random.h"
#include "search/thinning.h"

namespace muster::search {
namespace {

constexpr size_t kFewestExamples = 10;
constexpr size_t kMostExamples = 500;
constexpr FitEffort kImportanceEffort{.points = 200, .steps = 50};
constexpr double kBlur = 2e-3;  // The noise that is added, as a share of the losses' range.
constexpr size_t kFolds = 5;
constexpr size_t kEnoughHeldOut = 100;  // With that many, the other folds are skipped.

// The share of the held-out variance that a model must explain: the first, plus the second over the
// number of trials, since a few can be predicted by chance.
constexpr double kLeastExplained = 0.25;
constexpr double kChanceExplanation = 5;

// About a second. The work for one pair of points is the examples times (the axes + 10).
constexpr double kSamplingWork = 1.6e8;
constexpr double kMostPairs = 20'000;  // For one dimension.
constexpr size_t kPairsInBatch = 32;

struct Examples {
  std::vector<Point> points;
  std::vector<double> losses;

  void add(Point point, double loss) {
    points.push_back(std::move(point));
    losses.push_back(loss);
  }
  bool has_one_loss() const { return std::ranges::min(losses) == std::ranges::max(losses); }
};

double random_place(const Dimension& dimension, Random& random) {
  const double unit = random.unit();
  if (dimension.is_category()) return dimension.quantile(unit);
  return dimension.count() ? dimension.unit_of(dimension.quantile(unit)) : unit;
}

// In the order of the trials.
std::vector<std::pair<const Trial*, double>> rated_trials(const Evidence& evidence) {
  std::vector<std::pair<const Trial*, double>> rated;
  const std::vector<double>& losses = evidence.losses;
  for (size_t rank = 0; rank < losses.size(); ++rank) {
    rated.emplace_back(evidence.ranked[rank], losses[rank]);
  }
  // An early loss cannot be compared with a final one, so those ranks go on at the mean spacing.
  const bool has_range = !losses.empty() && losses.front() < losses.back();
  double worst = losses.empty() ? 0 : losses.back();
  const double range = has_range ? worst - losses.front() : 1;
  for (const Trial* trial : evidence.cut_short) {
    worst += range / std::max(static_cast<double>(losses.size()) - 1, 1.0);
    rated.emplace_back(trial, worst);
  }
  // How far a run diverged is beside the point.
  for (const Trial* trial : evidence.diverged) {
    rated.emplace_back(trial, worst + kDivergenceGap * range);
  }
  std::ranges::sort(rated);
  return rated;
}

// An inactive dimension gets a random value, which by its nature makes no difference. The model
// then learns the conditions, and holds for any combination of values.
Examples examples_of(std::span<const Dimension> dimensions, std::span<const Trial> trials,
                     Random& random) {
  const auto rated = rated_trials(fresh_evidence(dimensions, trials));
  Examples examples;
  // A search's early trials cover the space best.
  for (const auto& [trial, loss] : thinned(rated, kMostExamples, kMostExamples / 2)) {
    Point point = point_of(dimensions, trial->setting);
    for (size_t axis = 0; axis < point.size(); ++axis) {
      if (std::isnan(point[axis])) point[axis] = random_place(dimensions[axis], random);
    }
    examples.add(std::move(point), loss);
  }
  if (examples.losses.empty()) return examples;
  // A fit would else give up the shape at large for the last digits of trials at the optimum.
  const auto [least, most] = std::ranges::minmax(examples.losses);
  for (double& loss : examples.losses) loss += kBlur * (most - least) * random.normal();
  return examples;
}

// Predicts losses on their own scale.
class Predictor {
 public:
  Predictor(std::span<const Axis> axes, const Examples& examples, bool is_bent)
      : model_(fit(axes, examples, is_bent)),
        least_(std::ranges::min(examples.losses)),
        most_(std::ranges::max(examples.losses)) {}

  std::vector<double> predict(std::span<const Point> points) const {
    std::vector<double> losses = model_.process.means(points);
    for (double& loss : losses) {
      loss = model_.warp.undo(loss);
      // Undoing a bent warp blows up what little the model overshoots.
      if (model_.warp.shape != Warp::Shape::kStraight) loss = std::clamp(loss, least_, most_);
    }
    return losses;
  }

 private:
  static LossModel fit(std::span<const Axis> axes, const Examples& examples, bool is_bent) {
    std::vector<Warp> warps = warps_for(examples.losses);
    std::erase_if(
        warps, [&](const Warp& warp) { return (warp.shape == Warp::Shape::kStraight) == is_bent; });
    return fit_loss_model(axes, examples.points, examples.losses, warps, kImportanceEffort);
  }

  LossModel model_;
  double least_;
  double most_;
};

// The share of the losses' variance that is explained in cross-validation. Each fold has a fit of
// its own, since a kernel can be bent to fit pure noise.
double explained_share(std::span<const Axis> axes, const Examples& examples, bool is_bent) {
  const std::vector<double>& losses = examples.losses;
  const double mean =
      std::accumulate(losses.begin(), losses.end(), 0.0) / static_cast<double>(losses.size());
  double error = 0;
  double variation = 0;
  for (size_t fold = 0, held_out = 0; fold < kFolds && held_out < kEnoughHeldOut; ++fold) {
    Examples seen;
    Examples unseen;
    for (size_t i = 0; i < losses.size(); ++i) {
      (i % kFolds == fold ? unseen : seen).add(examples.points[i], losses[i]);
    }
    if (seen.has_one_loss()) return 0;
    const std::vector<double> predicted = Predictor(axes, seen, is_bent).predict(unseen.points);
    for (size_t i = 0; i < predicted.size(); ++i) {
      error += std::pow(predicted[i] - unseen.losses[i], 2);
      variation += std::pow(mean - unseen.losses[i], 2);
    }
    held_out += predicted.size();
  }
  return 1 - error / variation;
}

// The likelihood alone would favour a warp that suits the crowd of trials at the optimum, whereas
// the shares depend on the whole space. So held-out losses decide whether to bend at all.
std::optional<Predictor> trusted_predictor(std::span<const Axis> axes, const Examples& examples) {
  if (examples.losses.size() < kFewestExamples || examples.has_one_loss()) return std::nullopt;
  const double straight = explained_share(axes, examples, false);
  const double bent = explained_share(axes, examples, true);
  const double by_chance = kChanceExplanation / static_cast<double>(examples.losses.size());
  if (std::max(straight, bent) < kLeastExplained + by_chance) return std::nullopt;
  return Predictor(axes, examples, bent > straight);
}

// Jansen's estimate: half the mean square of what changes if this dimension alone is drawn anew.
double total_effect(std::span<const Dimension> dimensions, const Predictor& predictor, size_t axis,
                    double pairs, Random& random) {
  double sum = 0;
  double count = 0;
  while (count < pairs) {
    std::vector<Point> points;
    for (size_t pair = 0; pair < kPairsInBatch; ++pair) {
      Point point;
      for (const Dimension& each : dimensions) point.push_back(random_place(each, random));
      points.push_back(point);
      point[axis] = random_place(dimensions[axis], random);
      points.push_back(std::move(point));
    }
    const std::vector<double> losses = predictor.predict(points);
    for (size_t i = 0; i < losses.size(); i += 2) sum += std::pow(losses[i] - losses[i + 1], 2);
    count += kPairsInBatch;
  }
  return sum / count / 2;
}

// Empty if there is nothing to share.
std::vector<double> shares_of(std::vector<double> effects) {
  const double total = std::accumulate(effects.begin(), effects.end(), 0.0);
  if (!(total > 0)) return {};
  for (double& effect : effects) effect /= total;
  return effects;
}

}  // namespace

std::vector<double> importances(std::span<const Dimension> dimensions,
                                std::span<const Trial> trials) {
  if (dimensions.empty()) return {};
  Random random(0);
  const std::vector<Axis> axes = axes_of(dimensions);
  const std::optional<Predictor> predictor =
      trusted_predictor(axes, examples_of(dimensions, trials, random));
  if (!predictor) return {};

  // The first pass is a rough one. The second spends most of its work where the shares are large.
  const double pairs = kSamplingWork / static_cast<double>(kMostExamples * (axes.size() + 10));
  const double even = 1 / static_cast<double>(axes.size());
  std::vector<double> shares(axes.size(), 0);
  for (int pass = 0; pass < 2 && !shares.empty(); ++pass) {
    std::vector<double> effects(axes.size());
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      const double wanted = std::min(pairs * std::lerp(even, shares[axis], 0.75), kMostPairs);
      effects[axis] = total_effect(dimensions, *predictor, axis, wanted, random);
    }
    shares = shares_of(std::move(effects));
  }
  return shares;
}

}  // namespace muster::search
