// A setting as the models see it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "search/sampler.h"

namespace muster::search {

enum class Axis : uint8_t { kOrdered, kCategory };

// On an ordered axis the value's unit, so that the range is 0 to 1 whatever its law. For a category
// the value itself. NaN where the dimension is inactive.
using Point = std::vector<double>;

std::vector<Axis> axes_of(std::span<const Dimension> dimensions);

// A value far outside its range is brought to within one range's width of it.
Point point_of(std::span<const Dimension> dimensions, const Setting& setting);
std::vector<Point> points_of(std::span<const Dimension> dimensions,
                             std::span<const Trial* const> trials);

}  // namespace muster::search
