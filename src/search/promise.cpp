#include "search/promise.h"

#include <algorithm>
#include <cmath>

namespace muster::search {
namespace {

// The chance of success counts to this power. Where runs fail the loss stays unknown, and at face
// value that lure would outweigh the risk time and again.
constexpr double kCaution = 4;
// While all losses are the same, any place this safe will do. The safest would show nothing new.
constexpr double kSafeEnough = 0.8;

// People put their ranges around what they expect to be best, and a model is least sure at the
// edges. So those carry a cost, which has fallen to 1 after this many trials.
constexpr double kEdgeTrials = 10;

// Stale trials have lost half of their say after this many fresh ones, and never rule a place out.
constexpr double kStaleHalfLife = 10;
constexpr double kLeastStaleChance = 0.01;

// Every other trial stays this near to the best, where a range is 1 long. That refines it even
// where the model is wrong about the space at large.
constexpr double kNearby = 0.2;
constexpr double kCostOfStraying = 1e3;

double opening_trials(size_t dimensions) {
  return std::min(3 + 0.4 * static_cast<double>(dimensions), 10.0);
}

}  // namespace

Promise::Promise(std::span<const Dimension> dimensions, std::span<const Trial> trials)
    : dimensions_(dimensions),
      stale_lead_(Chance::of_leading(dimensions, stale_evidence(dimensions, trials))) {
  const Evidence evidence = fresh_evidence(dimensions, trials);
  fresh_trials_ = static_cast<double>(evidence.size());
  is_opening_ = fresh_trials_ + 1 <= opening_trials(dimensions.size());
  if (is_opening_) return;
  improvement_ = Improvement::from(dimensions, evidence);
  success_ = Chance::of_success(dimensions, evidence);
  if (evidence.is_plateau()) enough_success_ = std::log(kSafeEnough);
  if (improvement_ && trials.size() % 2 == 0) leader_ = point_of(dimensions, leaders().front());
}

std::span<const Setting> Promise::leaders() const {
  return improvement_ ? improvement_->leaders() : std::span<const Setting>();
}

std::vector<double> Promise::scores(std::span<const Point> points) const {
  std::vector<double> scores(points.size());
  if (improvement_) {
    scores = improvement_->log_expected(points);
    for (size_t i = 0; i < points.size(); ++i) {
      scores[i] -= cost_of_edges(points[i]) + (is_near_leader(points[i]) ? 0 : kCostOfStraying);
    }
  }
  if (success_) {
    const std::vector<double> chances = success_->log_probability(points);
    for (size_t i = 0; i < points.size(); ++i) {
      scores[i] += kCaution * std::min(chances[i], enough_success_);
    }
  }
  if (stale_lead_) {
    const std::vector<double> chances = stale_lead_->log_probability(points);
    const double say = std::exp2(-fresh_trials_ / kStaleHalfLife);
    for (size_t i = 0; i < points.size(); ++i) {
      scores[i] += say * std::log(kLeastStaleChance + std::exp(chances[i]));
    }
  }
  return scores;
}

double Promise::cost_of_edges(const Point& point) const {
  double cost = 0;
  for (size_t axis = 0; axis < point.size(); ++axis) {
    if (dimensions_[axis].is_category() || std::isnan(point[axis])) continue;
    const double square = (2 * point[axis] - 1) * (2 * point[axis] - 1);
    cost += square * square;
  }
  return cost * kEdgeTrials / fresh_trials_;
}

// Any category is near, and so is the next value of a dimension that has few.
bool Promise::is_near_leader(const Point& point) const {
  if (!leader_) return true;
  for (size_t axis = 0; axis < point.size(); ++axis) {
    const double distance = std::abs(point[axis] - (*leader_)[axis]);
    if (dimensions_[axis].is_category() || !(distance > kNearby)) continue;
    const std::optional<int64_t> count = dimensions_[axis].count();
    if (!count || distance * static_cast<double>(*count) > 1.5) return false;
  }
  return true;
}

}  // namespace muster::search
