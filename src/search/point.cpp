#include "search/point.h"

#include <algorithm>
#include <cmath>

namespace muster::search {

std::vector<Axis> axes_of(std::span<const Dimension> dimensions) {
  std::vector<Axis> axes;
  axes.reserve(dimensions.size());
  for (const Dimension& dimension : dimensions) {
    axes.push_back(dimension.is_category() ? Axis::kCategory : Axis::kOrdered);
  }
  return axes;
}

Point point_of(std::span<const Dimension> dimensions, const Setting& setting) {
  Point point = setting;
  for (size_t axis = 0; axis < point.size(); ++axis) {
    if (std::isnan(point[axis]) || dimensions[axis].is_category()) continue;
    point[axis] = std::clamp(dimensions[axis].unit_of(point[axis]), -1.0, 2.0);
  }
  return point;
}

std::vector<Point> points_of(std::span<const Dimension> dimensions,
                             std::span<const Trial* const> trials) {
  std::vector<Point> points;
  points.reserve(trials.size());
  for (const Trial* trial : trials) points.push_back(point_of(dimensions, trial->setting));
  return points;
}

}  // namespace muster::search
