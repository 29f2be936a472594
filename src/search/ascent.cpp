#include "search/ascent.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace muster::search {
namespace {

constexpr size_t kTriesForEach = 20;
constexpr size_t kFewestRounds = 10;  // Between these, there is one for each dimension.
constexpr size_t kMostRounds = 30;
constexpr size_t kChildren = 40;     // In each round.
constexpr size_t kFirstParents = 8;  // One fewer in each round after the first.

// Standard deviations of a mutation, where a range is 1 long.
constexpr double kWidestStride = 0.4;
constexpr double kNarrowestStride = 0.003;

// What lies beyond this share of a law's tail is too unlikely to be meant.
constexpr double kUnmeantTail = 1e-3;

// From the widest at 0 to the narrowest at 1.
double stride_at(double fineness) {
  return kWidestStride * std::pow(kNarrowestStride / kWidestStride, fineness);
}

}  // namespace

Ascent::Ascent(std::span<const Dimension> dimensions, const Untried& untried, Scorer score,
               Random& random)
    : dimensions_(dimensions), untried_(untried), score_(std::move(score)), random_(random) {
  for (const Dimension& dimension : dimensions) {
    const std::optional<int64_t> count = dimension.count();
    cells_.push_back(count ? 1 / static_cast<double>(*count) : 0);
  }
}

void Ascent::scatter(size_t count, double width) {
  gather(count, [&] {
    Setting values(dimensions_.size());
    for (size_t axis = 0; axis < values.size(); ++axis) {
      const double unit = random_.unit();
      const bool has_middle = !dimensions_[axis].is_category();
      values[axis] = value_near(axis, has_middle ? std::lerp(0.5, unit, width) : unit);
    }
    return values;
  });
}

void Ascent::surround(std::span<const Setting> settings, size_t count) {
  std::vector<Setting> parents;
  parents.reserve(settings.size());
  for (const Setting& setting : settings) parents.push_back(brought_into_range(setting));
  gather(count, [&] {
    const Setting& parent = parents[random_.chance(0.5) ? 0 : random_.below(parents.size())];
    return mutated(parent, stride_at(0.7 * random_.unit()));
  });
}

void Ascent::climb() {
  if (candidates_.empty()) return;
  const size_t rounds = std::clamp(dimensions_.size(), kFewestRounds, kMostRounds);
  for (size_t round = 0; round < rounds; ++round) {
    const size_t parents =
        std::min(candidates_.size(), kFirstParents - std::min(round, kFirstParents - 1));
    const double progress = static_cast<double>(round) / static_cast<double>(rounds - 1);
    gather(kChildren, [&] {
      const Setting& parent = candidates_[random_.below(parents)].setting;
      return mutated(parent, stride_at(std::lerp(progress, random_.unit(), 0.4)));
    });
  }
}

std::optional<Setting> Ascent::best() const {
  if (candidates_.empty()) return std::nullopt;
  return candidates_.front().setting;
}

void Ascent::gather(size_t count, const std::function<Setting()>& make_values) {
  std::vector<Setting> settings;
  std::vector<Point> points;
  for (size_t tries = 0; tries < count * kTriesForEach && settings.size() < count; ++tries) {
    if (std::optional<Setting> setting = untried_.accept(make_values())) {
      points.push_back(point_of(dimensions_, *setting));
      settings.push_back(std::move(*setting));
    }
  }
  const std::vector<double> scores = score_(points);
  for (size_t i = 0; i < settings.size(); ++i) {
    if (!std::isnan(scores[i])) candidates_.push_back({std::move(settings[i]), scores[i]});
  }
  // Equal scores mostly mean equal settings, which would crowd out other parents.
  std::ranges::stable_sort(candidates_, std::greater(), &Candidate::score);
  const auto are_equal = [](const Candidate& a, const Candidate& b) { return a.score == b.score; };
  candidates_.erase(std::unique(candidates_.begin(), candidates_.end(), are_equal),
                    candidates_.end());
  candidates_.resize(std::min(candidates_.size(), kFirstParents));
}

double Ascent::value_near(size_t axis, double unit) const {
  const Dimension& dimension = dimensions_[axis];
  const bool has_tails =
      dimension.law == Dimension::Law::kNormal || dimension.law == Dimension::Law::kBeta;
  const double margin = has_tails ? kUnmeantTail : 0;
  return dimension.value_at(std::clamp(unit, margin, 1 - margin));
}

Setting Ascent::brought_into_range(Setting setting) const {
  for (size_t axis = 0; axis < setting.size(); ++axis) {
    double& value = setting[axis];
    if (std::isnan(value)) continue;
    const Dimension& dimension = dimensions_[axis];
    const bool is_removed = dimension.is_category() && !dimension.contains(value);
    value = is_removed ? std::numeric_limits<double>::quiet_NaN()
                       : value_near(axis, dimension.unit_of(value));
  }
  return setting;
}

// One dimension moves for sure, far enough to reach its next value. Half of the time few others do.
Setting Ascent::mutated(Setting values, double stride) {
  const size_t chosen = random_.below(values.size());
  const double share =
      random_.chance(0.5) ? 1 / static_cast<double>(values.size()) : random_.unit();
  for (size_t axis = 0; axis < values.size(); ++axis) {
    const Dimension& dimension = dimensions_[axis];
    double& value = values[axis];
    const bool moves =
        axis == chosen || random_.chance(dimension.is_category() ? share * stride : share);
    // An inactive dimension needs a value, in case its condition now holds.
    if (std::isnan(value) || (moves && dimension.is_category())) {
      value = value_near(axis, random_.unit());
    } else if (moves) {
      const double reach = axis == chosen ? std::max(stride, cells_[axis]) : stride;
      value = value_near(axis, dimension.unit_of(value) + reach * random_.normal());
    }
  }
  return values;
}

}  // namespace muster::search
