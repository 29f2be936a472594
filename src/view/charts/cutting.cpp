#include <algorithm>
#include <cmath>

#include "view/charts/charts.h"

namespace muster::charts {
namespace {

constexpr double kRoomPerSettled = 3;
constexpr double kLeastRoom = 0.05;  // Of the whole, so that noise never fills a chart.

struct Extent {
  double low = NAN;
  double high = NAN;

  void cover(const Point& point) {
    if (!std::isfinite(point.y)) return;
    const double reach = std::isfinite(point.error) ? point.error : 0;
    low = std::fmin(low, point.y - reach);
    high = std::fmax(high, point.y + reach);
  }
  double span() const { return high - low; }
};

// A line that leaves the extent ends exactly at its edge.
std::vector<Point> inside(const std::vector<Point>& points, const Extent& extent) {
  std::vector<Point> kept;
  for (size_t i = 0; i < points.size(); ++i) {
    const Point& point = points[i];
    const double edge = std::clamp(point.y, extent.low, extent.high);
    const auto add_crossing = [&](const Point& other) {
      if (edge == point.y || !(other.y >= extent.low && other.y <= extent.high)) return;
      kept.push_back({std::lerp(point.x, other.x, (edge - point.y) / (other.y - point.y)), edge});
    };
    if (i > 0) add_crossing(points[i - 1]);
    const bool fits = point.y - point.error >= extent.low && point.y + point.error <= extent.high;
    kept.push_back({point.x, edge == point.y ? point.y : NAN, fits ? point.error : NAN});
    if (i + 1 < points.size()) add_crossing(points[i + 1]);
  }
  return kept;
}

}  // namespace

bool cut_off_starts(LineChart& chart) {
  Extent whole;
  Extent settled;
  for (const Series& series : chart.series) {
    for (size_t i = 0; i < series.points.size(); ++i) {
      whole.cover(series.points[i]);
      if (i >= series.points.size() / 2) settled.cover(series.points[i]);
    }
  }
  const double room = std::max(kRoomPerSettled * settled.span(), kLeastRoom * whole.span());
  if (chart.y.is_log || chart.series.size() < 2 || !(room < whole.span() / 2)) return false;
  const double high =
      std::min(whole.high, std::max(settled.low + (settled.span() + room) / 2, whole.low + room));
  for (Series& series : chart.series) series.points = inside(series.points, {high - room, high});
  return true;
}

}  // namespace muster::charts
