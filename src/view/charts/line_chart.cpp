#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "view/charts/charts.h"
#include "view/charts/frame.h"

namespace muster::charts {
namespace {

using Look = Series::Look;
using Symbol = LegendEntry::Symbol;

double reach_of(const Point& point) { return std::isfinite(point.error) ? point.error : 0; }

Symbol symbol_of(Look look) {
  if (look == Look::kReference) return Symbol::kDashes;
  if (look == Look::kDots) return Symbol::kDot;
  if (look == Look::kRings) return Symbol::kRing;
  return look == Look::kCurve ? Symbol::kLine : Symbol::kMarker;
}

class Painter {
 public:
  Painter(const LineChart& chart, Frame& frame) : chart_(chart), frame_(frame) {}

  void paint(const Series& series, size_t index) {
    // Categories have room for their markers to stand side by side.
    const auto count = static_cast<double>(chart_.series.size());
    shift_ = chart_.x.is_categorical ? ((static_cast<double>(index) + 0.5) / count - 0.5) / 2 : 0;
    if (series.look == Look::kDots) return dots(series, index);
    if (series.look == Look::kRings) return rings(series);
    if (series.look == Look::kCurve) band(series, index);
    if (series.look != Look::kMarkers) line(series, index);
    if (series.look == Look::kLine || series.look == Look::kMarkers) markers(series, index);
  }

 private:
  bool shows(const Point& point) const {
    return can_show(chart_.x, point.x) && can_show(chart_.y, point.y);
  }
  double x(const Point& point) const { return frame_.x(point.x + shift_); }

  // The line breaks where a value is missing.
  void line(const Series& series, size_t index) {
    std::string path;
    bool is_down = false;
    for (const Point& point : series.points) {
      const bool was_down = std::exchange(is_down, shows(point));
      if (!is_down) continue;
      path += fmt::format("{}{:.1f} {:.1f}", was_down ? 'L' : 'M', x(point), frame_.y(point.y));
    }
    const bool is_reference = series.look == Look::kReference;
    frame_.canvas().add(
        R"(<path fill="none" stroke="{}" stroke-width="{}" stroke-linejoin="round"{} d="{}"/>)",
        is_reference ? kGrey : colour(index), series.is_best ? 3 : 1.7,
        is_reference ? R"( stroke-dasharray="5 3")" : "", path);
  }

  void band(const Series& series, size_t index) {
    std::string upper;
    std::string lower;
    for (const Point& point : series.points) {
      if (!shows(point) || std::isnan(point.error)) continue;
      upper += fmt::format("{:.1f},{:.1f} ", x(point), frame_.y(point.y + reach_of(point)));
      lower.insert(0, fmt::format("{:.1f},{:.1f} ", x(point), frame_.y(point.y - reach_of(point))));
    }
    if (upper.empty()) return;
    frame_.canvas().add(R"(<polygon fill="{}" fill-opacity=".2" points="{}{}"/>)", colour(index),
                        upper, lower);
  }

  void markers(const Series& series, size_t index) {
    for (const Point& point : series.points) {
      if (!shows(point)) continue;
      std::string tip = fmt::format("{:.6g}", point.y);
      if (const double reach = reach_of(point); reach > 0) {
        tip += fmt::format(" ± {:.3g}", reach);
        frame_.canvas().add(
            R"(<path fill="none" stroke="{}" stroke-width="1.3" d="{}"/>)", colour(index),
            error_bar(x(point), frame_.y(point.y - reach), frame_.y(point.y + reach)));
      }
      frame_.canvas().marker(x(point), frame_.y(point.y), index, tip);
    }
  }

  void rings(const Series& series) {
    for (const Point& point : series.points) {
      if (shows(point)) frame_.canvas().ring(x(point), frame_.y(point.y));
    }
  }

  // Draws at most one dot for each pixel, which bounds the size of the file.
  void dots(const Series& series, size_t index) {
    std::set<std::pair<long, long>> pixels;
    for (const Point& point : series.points) {
      if (shows(point)) pixels.emplace(std::lround(x(point)), std::lround(frame_.y(point.y)));
    }
    std::string path;
    for (const auto& [across, down] : pixels) path += fmt::format("M{} {}h.1", across, down);
    frame_.canvas().add(
        R"(<path stroke="{}" stroke-width="{}" stroke-opacity=".75" stroke-linecap="round" d="{}"/>)",
        colour(index), series.points.size() > 300 ? 3 : 6, path);
  }

  const LineChart& chart_;
  Frame& frame_;
  double shift_ = 0;
};

}  // namespace

std::string draw(const LineChart& chart, const std::string& title) {
  std::vector<double> xs;
  std::vector<double> ys;
  std::vector<LegendEntry> legend;
  bool has_markers = false;
  for (size_t index = 0; index < chart.series.size(); ++index) {
    const Series& series = chart.series[index];
    if (!series.name.empty()) legend.push_back({series.name, symbol_of(series.look), index});
    has_markers |= series.look != Look::kCurve;
    for (const Point& point : series.points) {
      xs.push_back(point.x);
      // On a logarithmic axis a bar that nearly reaches zero would take up all the room.
      const double reach = reach_of(point);
      ys.push_back(point.y - (chart.y.is_log ? std::min(reach, point.y * 0.8) : reach));
      ys.push_back(point.y + reach);
    }
  }
  Frame frame({.x_axis = chart.x,
               .y_axis = chart.y,
               .x = Scale(chart.x, xs, has_markers ? Scale::Ends::kRound : Scale::Ends::kTight),
               .y = Scale(chart.y, ys, Scale::Ends::kRound),
               .legend_title = chart.legend_title,
               .legend = std::move(legend)});
  Painter painter(chart, frame);
  for (const bool is_best : {false, true}) {
    for (size_t index = chart.series.size(); index-- > 0;) {
      if (chart.series[index].is_best == is_best) painter.paint(chart.series[index], index);
    }
  }
  return frame.finish(title);
}

std::string sparkline(std::span<const Point> points, double top) {
  constexpr double kSparkWidth = 96;
  constexpr double kSparkHeight = 20;
  if (points.size() < 2) return "";
  for (const Point& point : points) top = std::fmax(top, point.y);
  const double step = kSparkWidth / static_cast<double>(points.size() - 1);
  std::string path;
  for (size_t i = 0; i < points.size(); ++i) {
    path += fmt::format("L{:.0f} {:.0f}", static_cast<double>(i) * step,
                        kSparkHeight * (1 - std::fmax(points[i].y / top, 0)));
  }
  return fmt::format(
      R"(<svg class="spark" width="{0}" height="{1}" aria-hidden="true"><path d="M0 {1}{2}V{1}z"/></svg>)",
      kSparkWidth, kSparkHeight, path);
}

std::vector<Point> thinned(std::span<const Point> points, size_t most) {
  if (points.size() <= most) return {points.begin(), points.end()};
  std::vector<Point> means;
  for (size_t part = 0; part < most; ++part) {
    const size_t from = part * points.size() / most;
    const size_t to = (part + 1) * points.size() / most;
    Point sum{0, 0, 0};
    double count = 0;
    for (const Point& point : points.subspan(from, to - from)) {
      if (!std::isfinite(point.y)) continue;
      sum = {sum.x + point.x, sum.y + point.y, sum.error + point.error};
      ++count;
    }
    means.push_back(count > 0 ? Point{sum.x / count, sum.y / count, sum.error / count}
                              : Point{points[from].x, NAN});
  }
  return means;
}

}  // namespace muster::charts
