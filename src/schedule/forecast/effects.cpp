#include "schedule/forecast/effects.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <set>

namespace muster {
namespace {

constexpr double kPriceOfFigure = 2.5;  // What each fitted figure must take off the misfit.
constexpr size_t kMostEffects = 10;
constexpr size_t kMostParams = 32;
constexpr size_t kMostLevelsForPower = 24;
constexpr size_t kFewLevels = 3;
constexpr double kScaleOfRest = 0.3;
constexpr int kRefittingRounds = 3;
constexpr std::array kFixedShares = {0.2, 0.4, 0.55, 0.7,
                                     0.8, 0.9, 0.96};  // Of the smallest value.
constexpr double kSteepestPower = 2.5;
constexpr double kFarthestReach = 4 * std::numbers::ln2;  // Beyond what was measured: sixteenfold.

constexpr double kDoubtOfName = std::numbers::ln2;  // Twofold.
constexpr double kMostDoubtOfCount = 4;
constexpr double kFallReliedOn = 0.7;  // For numbers below those measured.

// Grows only slowly with the distance, so that an outlier counts for little.
double misfit_at(double rest, double scale) { return std::log1p(rest * rest / (scale * scale)); }

bool is_count(const std::optional<double>& number) {
  return number >= 2 && *number == std::floor(*number);
}

// For a parameter that has had only one value so far. A larger count may be a larger size, and
// another name another model. Seeds from 0 or 1, and fractions, are mostly neither.
double doubt_of_change(const Trait& seen, const Trait& now) {
  if (now.value == seen.value || now.value == 0) return 0;
  if (!now.number || !seen.number) return kDoubtOfName;
  if (!is_count(now.number) || !is_count(seen.number)) return 0;
  return std::log(std::clamp(*now.number / *seen.number, 1.0, kMostDoubtOfCount));
}

}  // namespace

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

class Effects::Fitter {
 public:
  Fitter(std::span<const Measured> tasks, double noise, Effects& fitted)
      : noise_(noise), fitted_(fitted) {
    std::set<uint64_t> names;
    for (const Measured& task : tasks) {
      rest_.push_back(std::log(task.value - fitted.fixed_));
      for (const Trait& trait : task.traits->all()) names.insert(trait.name);
    }
    for (const uint64_t name : names) {
      Column column;
      for (size_t i = 0; i < tasks.size(); ++i) {
        column.cells.push_back((*tasks[i].traits)[name]);
        column.rows[column.cells.back().value].push_back(i);
      }
      if (column.rows.size() == 1) {
        fitted.constants_.push_back(column.cells.front());
      } else if (columns_.size() < kMostParams) {
        columns_.emplace(name, std::move(column));
      }
    }
  }

  void fit() {
    fitted_.base_ = centre(rest_);
    while (fitted_.effects_.size() < kMostEffects && add_best_effect()) {
      for (int round = 0; round < kRefittingRounds; ++round)
        std::ranges::for_each(fitted_.effects_, [&](Effect& effect) { refit(effect); });
    }
  }

  // Of those that fit alike, a power says most of other values. But numbers from 0 or 1 are more
  // likely to be seeds than sizes, and single numbers to matter less than names.
  static double price_of(const Effect& effect) {
    if (effect.is_power) return kPriceOfFigure * (effect.least == 0 ? 1.2 : 1);
    const auto figures = std::ranges::count_if(
        effect.levels, [](const auto& level) { return level.second.offset != 0; });
    const double handicap = effect.levels.begin()->second.number ? 0.3 : 0.1;
    return kPriceOfFigure * (static_cast<double>(std::max<int64_t>(figures, 1)) + handicap);
  }

 private:
  struct Column {
    std::vector<Trait> cells;                      // By task.
    std::map<uint64_t, std::vector<size_t>> rows;  // By value.
  };

  static double centre(std::vector<double>& rest) {
    const double median = median_of(rest);
    for (double& value : rest) value -= median;
    return median;
  }

  double misfit_of(double rest) const { return misfit_at(rest, scale_); }

  double misfit_of(const std::vector<double>& rest) const {
    double sum = 0;
    for (const double value : rest) sum += misfit_of(value);
    return sum;
  }

  // Gives by how much the base has to move.
  double take(const Effect& effect, double sign, std::vector<double>& rest) const {
    const Column& column = columns_.at(effect.name);
    for (size_t i = 0; i < rest.size(); ++i) rest[i] -= sign * effect.log_for(column.cells[i]);
    return centre(rest);
  }

  double median_at(const std::vector<size_t>& rows) const {
    std::vector<double> values;
    values.reserve(rows.size());
    for (const size_t row : rows) values.push_back(rest_[row]);
    return median_of(std::move(values));
  }

  // By the median of the slopes between any two values, as Theil and Sen have it.
  std::optional<Effect> power_of(uint64_t name) const {
    const Column& column = columns_.at(name);
    if (!std::ranges::all_of(column.cells, [](const Trait& cell) { return cell.number >= 0; }))
      return std::nullopt;
    const auto [lowest, highest] = std::ranges::minmax(column.cells, {}, &Trait::number);
    Effect effect{.name = name, .is_power = true, .shift = lowest.number == 0 ? 1.0 : 0.0};
    effect.least = effect.position_of(lowest);
    effect.most = effect.position_of(highest);

    std::vector<std::pair<double, double>> points;
    for (const auto& [value, rows] : column.rows) {
      if (points.size() == kMostLevelsForPower) break;
      points.emplace_back(effect.position_of(column.cells[rows.front()]), median_at(rows));
    }
    std::vector<double> slopes;
    for (const auto& [x, y] : points) {
      for (const auto& [other_x, other_y] : points) {
        if (other_x > x) slopes.push_back((other_y - y) / (other_x - x));
      }
    }
    if (slopes.empty()) return std::nullopt;
    effect.power = std::clamp(median_of(std::move(slopes)), -kSteepestPower, kSteepestPower);
    return effect;
  }

  // Values that are mostly single tasks' own would explain anything, and foretell nothing.
  std::optional<Effect> factors_of(uint64_t name) const {
    const Column& column = columns_.at(name);
    if (column.rows.size() > std::max(kFewLevels, rest_.size() / 2)) return std::nullopt;
    Effect effect{.name = name};
    for (const auto& [value, rows] : column.rows) {
      const double offset = median_at(rows);
      double gain = 0;
      for (const size_t row : rows) gain += misfit_of(rest_[row]) - misfit_of(rest_[row] - offset);
      effect.levels[value] = {column.cells[rows.front()].number,
                              gain > kPriceOfFigure ? offset : 0};
    }
    return effect;
  }

  std::optional<Effect> effect_of(uint64_t name, bool is_power) const {
    return is_power ? power_of(name) : factors_of(name);
  }

  bool add_best_effect() {
    // While much is unexplained, an effect is not held to the noise.
    std::vector<double> distances = rest_;
    for (double& distance : distances) distance = std::abs(distance);
    scale_ = std::max(noise_, median_of(std::move(distances)) * kScaleOfRest);

    std::optional<Effect> best;
    double least = misfit_of(rest_);
    for (const auto& entry : columns_) {
      for (const bool is_power : {true, false}) {
        const auto is_same = [&](const Effect& other) {
          return other.name == entry.first && other.is_power == is_power;
        };
        if (std::ranges::any_of(fitted_.effects_, is_same)) continue;
        std::optional<Effect> effect = effect_of(entry.first, is_power);
        if (!effect) continue;
        std::vector<double> rest = rest_;
        take(*effect, 1, rest);
        const double misfit = misfit_of(rest) + price_of(*effect);
        if (misfit >= least) continue;
        least = misfit;
        best = std::move(effect);
      }
    }
    if (!best) return false;
    fitted_.base_ += take(*best, 1, rest_);
    fitted_.effects_.push_back(std::move(*best));
    return true;
  }

  void refit(Effect& effect) {
    fitted_.base_ += take(effect, -1, rest_);
    effect = effect_of(effect.name, effect.is_power).value_or(effect);
    fitted_.base_ += take(effect, 1, rest_);
  }

  double noise_;
  double scale_ = 1;
  Effects& fitted_;
  std::vector<double> rest_;            // By task: what the effects so far leave unexplained.
  std::map<uint64_t, Column> columns_;  // By name.
};

Effects::Effects(std::span<const Measured> tasks, double noise) {
  if (tasks.empty()) return;
  Fitter(tasks, noise, *this).fit();
  if (effects_.empty()) return;
  const double smallest = std::ranges::min(tasks, {}, &Measured::value).value;
  double least = misfit_to(tasks, noise) - kPriceOfFigure;
  for (const double share : kFixedShares) {
    Effects other;
    other.fixed_ = share * smallest;
    Fitter(tasks, noise, other).fit();
    const double misfit = other.misfit_to(tasks, noise);
    if (misfit >= least) continue;
    least = misfit;
    *this = std::move(other);
  }
}

double Effects::misfit_to(std::span<const Measured> tasks, double noise) const {
  double sum = 0;
  for (const Measured& task : tasks)
    sum += misfit_at(std::log(task.value) - log_for(*task.traits), noise);
  for (const Effect& effect : effects_) sum += Fitter::price_of(effect);
  return sum;
}

// What is no such number is taken for the largest.
double Effects::Effect::position_of(const Trait& trait) const {
  return trait.number > -shift ? std::log(*trait.number + shift) : most;
}

double Effects::Effect::log_for(const Trait& trait) const {
  if (is_power) {
    const double position = position_of(trait);
    const double within = std::clamp(position, least, most);
    return power * within +
           std::clamp(power * (position - within), -kFarthestReach, kFarthestReach);
  }
  if (const auto level = levels.find(trait.value); level != levels.end())
    return level->second.offset;
  // A new number is like the nearest one, and a new name like the one with the most.
  const auto nearest = std::ranges::min_element(levels, {}, [&](const auto& entry) {
    const Level& level = entry.second;
    return std::pair(std::abs(level.number.value_or(0) - trait.number.value_or(0)), -level.offset);
  });
  return nearest->second.offset;
}

double Effects::log_for(const Traits& traits) const {
  return std::log(fixed_ + std::exp(log_beyond_fixed(traits)));
}

double Effects::log_beyond_fixed(const Traits& traits) const {
  double sum = base_;
  for (const Effect& effect : effects_) sum += effect.log_for(traits[effect.name]);
  return sum;
}

double Effects::log_of_doubt(const Traits& traits) const {
  double sum = 0;
  for (const Trait& constant : constants_) sum += doubt_of_change(constant, traits[constant.name]);
  for (const Effect& effect : effects_) {
    const Trait trait = traits[effect.name];
    if (!effect.is_power) {
      sum += trait.number || effect.levels.contains(trait.value) ? 0 : kDoubtOfName;
      continue;
    }
    // A fixed part may yet hide some of the growth. Nor is a fall with larger numbers relied on.
    const double position = effect.position_of(trait);
    const double beyond = position - std::clamp(position, effect.least, effect.most);
    const double steepest = effect.power <= 0 ? 0
                            : beyond > 0      ? std::max(effect.power, 1.0)
                                              : kFallReliedOn * effect.power;
    sum += std::clamp((steepest - effect.power) * beyond, 0.0, kFarthestReach);
  }
  return sum;
}

uint64_t Effects::likeness(const Traits& traits) const {
  uint64_t sum = 0;
  for (const Effect& effect : effects_) sum = mixed(sum, traits[effect.name].value);
  return sum;
}

}  // namespace muster
