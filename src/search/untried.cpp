#include "search/untried.h"

#include <algorithm>
#include <cmath>

namespace muster::search {
namespace {

constexpr int kQuickTries = 2'000;
constexpr int kPatientTries = 200'000;
constexpr double kMostCombinations = 4e6;  // That are gone through one by one.
constexpr double kLeastMass = 1e-15;       // Less would be lost in rounding.

struct WeightedValue {
  double value;
  double mass;
};

// unit_of() gives the middle of each value's stretch, and one stretch begins where the last ended.
std::vector<WeightedValue> weighted_values(const Dimension& dimension) {
  std::vector<WeightedValue> values;
  double start = 0;
  for (int64_t index = 0, count = dimension.count().value_or(0); index < count; ++index) {
    const double value = dimension.nth(index);
    const double mass = 2 * (dimension.unit_of(value) - start);
    values.push_back({value, std::max(mass, kLeastMass)});
    start += mass;
  }
  return values;
}

Setting likely_values(const Space& space, Random& random) {
  Setting values;
  values.reserve(space.dimensions.size());
  for (const Dimension& dimension : space.dimensions) {
    values.push_back(dimension.value_at(random.unit()));
  }
  return values;
}

// Gives values that the dimensions make rare the same chance as the others.
Setting even_values(const Space& space, Random& random) {
  Setting values;
  values.reserve(space.dimensions.size());
  for (const Dimension& dimension : space.dimensions) {
    const std::optional<int64_t> count = dimension.count();
    values.push_back(count ? dimension.nth(static_cast<int64_t>(random.below(*count)))
                           : dimension.value_at(random.unit()));
  }
  return values;
}

}  // namespace

Untried::Untried(const Space& space, std::span<const Trial> trials) : space_(space) {
  taken_.reserve(trials.size());
  for (const Trial& trial : trials) taken_.insert(key_of(trial.setting));
}

std::optional<Setting> Untried::accept(Setting values) const {
  if ((space_.admit && !space_.admit(values)) || taken_.contains(key_of(values)))
    return std::nullopt;
  return values;
}

std::optional<Setting> Untried::draw(Random& random) const {
  const auto first_accepted = [&](int tries, const auto& make_values) {
    std::optional<Setting> setting;
    while (!setting && tries-- > 0) setting = accept(make_values(space_, random));
    return setting;
  };
  if (auto setting = first_accepted(kQuickTries, likely_values)) return setting;
  const double combinations = count_combinations(space_);
  if (combinations <= kPatientTries) return draw_from_all(random);
  if (auto setting = first_accepted(kPatientTries, likely_values)) return setting;
  if (combinations <= kMostCombinations) return draw_from_all(random);
  return first_accepted(kPatientTries, even_values);
}

std::optional<Setting> Untried::draw_from_all(Random& random) const {
  std::vector<std::vector<WeightedValue>> choices;
  choices.reserve(space_.dimensions.size());
  for (const Dimension& dimension : space_.dimensions) {
    choices.push_back(weighted_values(dimension));
  }

  // Each setting replaces the chosen one by its share of the mass so far, so none need be kept.
  std::optional<Setting> chosen;
  double total_mass = 0;
  const auto combinations = static_cast<size_t>(count_combinations(space_));
  for (size_t combination = 0; combination < combinations; ++combination) {
    Setting values;
    values.reserve(choices.size());
    double mass = 1;
    size_t digits = combination;
    for (const std::vector<WeightedValue>& among : choices) {
      const WeightedValue& choice = among[digits % among.size()];
      digits /= among.size();
      values.push_back(choice.value);
      mass *= choice.mass;
    }
    if (std::optional<Setting> setting = accept(std::move(values))) {
      total_mass += mass;
      if (!chosen || random.chance(mass / total_mass)) chosen = std::move(setting);
    }
  }
  return chosen;
}

}  // namespace muster::search
