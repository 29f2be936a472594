#include "search/space.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace muster::search {

Key key_of(const Setting& setting) {
  Setting plain = setting;
  for (double& value : plain) value = std::isnan(value) ? NAN : value + 0.0;  // No -0, and one NaN.
  return Key::of({reinterpret_cast<const char*>(plain.data()), plain.size() * sizeof(double)});
}

bool is_in_range(std::span<const Dimension> dimensions, const Setting& setting) {
  return std::ranges::equal(dimensions, setting, [](const Dimension& dimension, double value) {
    return std::isnan(value) || dimension.contains(value);
  });
}

double count_combinations(const Space& space) {
  double combinations = 1;
  for (const Dimension& dimension : space.dimensions) {
    const std::optional<int64_t> count = dimension.count();
    if (!count) return std::numeric_limits<double>::infinity();
    combinations *= static_cast<double>(*count);
  }
  return combinations;
}

}  // namespace muster::search
