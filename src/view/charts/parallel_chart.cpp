#include <algorithm>
#include <array>

#include "view/charts/canvas.h"
#include "view/charts/charts.h"
#include "view/charts/markup.h"
#include "view/charts/scale.h"

namespace muster::charts {
namespace {

using Line = ParallelChart::Line;

constexpr double kParallelWidth = 1100;
constexpr double kAxisHeight = 240;
constexpr double kRoomForNone = 26;  // Below the axes, for lines that have no value there.
constexpr double kWidestTick = 130;

struct Pen {
  std::string_view name;
  size_t colour;
  double width;
  double opacity;
  bool is_dashed;
};

// By Line::Look.
constexpr std::array<Pen, 5> kPens = {{{"best", 1, 3, 1, false},
                                       {"next best", 0, 1.5, 0.85, false},
                                       {"others", 4, 1, 0.4, false},
                                       {"cut short", 0, 1, 0.55, true},
                                       {"failed", 5, 1, 0.35, false}}};

class ParallelPainter {
 public:
  explicit ParallelPainter(const ParallelChart& chart) : chart_(chart) {
    for (size_t axis = 0; axis < chart.axes.size(); ++axis) {
      std::vector<double> values;
      for (const Line& line : chart.lines) values.push_back(line.values[axis]);
      scales_.emplace_back(chart.axes[axis], values, Scale::Ends::kRound);
    }
    top_ = canvas_.legend("", legend(), 6) + 2 * kLineHeight;
  }

  std::string paint(const std::string& title) {
    for (size_t look = kPens.size(); look-- > 0;) {
      for (const Line& line : chart_.lines) {
        if (static_cast<size_t>(line.look) == look) paint_line(line, kPens[look]);
      }
    }
    for (size_t axis = 0; axis < chart_.axes.size(); ++axis) paint_axis(axis);
    return canvas_.finish(top_ + kAxisHeight + kRoomForNone + kLineHeight, title);
  }

 private:
  std::vector<LegendEntry> legend() const {
    std::vector<LegendEntry> entries;
    for (size_t look = 0; look < kPens.size(); ++look) {
      if (std::ranges::count(chart_.lines, static_cast<Line::Look>(look), &Line::look) == 0)
        continue;
      const Pen& pen = kPens[look];
      entries.push_back({std::string(pen.name),
                         pen.is_dashed ? LegendEntry::Symbol::kDashes : LegendEntry::Symbol::kLine,
                         pen.colour});
    }
    return entries;
  }

  double gap() const { return kParallelWidth / static_cast<double>(chart_.axes.size()); }
  double x(size_t axis) const { return gap() * (static_cast<double>(axis) + 0.6); }
  double y(size_t axis, double value) const {
    if (!can_show(chart_.axes[axis], value)) return top_ + kAxisHeight + kRoomForNone;
    return top_ + (1 - scales_[axis].share(value)) * kAxisHeight;
  }

  void paint_line(const Line& line, const Pen& pen) {
    std::string path;
    for (size_t axis = 0; axis < line.values.size(); ++axis)
      path += fmt::format("{}{:.0f} {:.0f}", axis == 0 ? 'M' : 'L', x(axis),
                          y(axis, line.values[axis]));
    canvas_.add(
        R"(<path fill="none" stroke="{}" stroke-width="{}" stroke-opacity="{}"{} d="{}"><title>{}</title></path>)",
        pen.is_dashed ? kGrey : colour(pen.colour), pen.width, pen.opacity,
        pen.is_dashed ? R"( stroke-dasharray="4 2.5")" : "", path, escaped(line.tip));
  }

  // On paper of its own, so that it can be read over the lines.
  void label(size_t axis, double at, std::string_view text) {
    const std::string shown = fitted(text, std::min(gap() * 0.6 - 10, kWidestTick));
    const double width = text_width(shown);
    canvas_.add(
        R"(<rect class="paper" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="13" fill="#fff" fill-opacity=".8"/>)",
        x(axis) - 7 - width, at - 6.5, width);
    canvas_.rule(x(axis) - 4, at, x(axis), at);
    canvas_.text(x(axis) - 7, at, shown, Canvas::Anchor::kEnd);
  }

  void paint_axis(size_t axis) {
    canvas_.rule(x(axis), top_, x(axis), top_ + kAxisHeight);
    canvas_.text(x(axis), top_ - kLineHeight, fitted(chart_.axes[axis].title, gap() * 0.8),
                 Canvas::Anchor::kMiddle);
    double last = INFINITY;
    for (const Tick& tick : scales_[axis].ticks()) {
      const double at = y(axis, tick.value);
      if (last - at < kLineHeight) continue;
      last = at;
      label(axis, at, tick.label);
    }
    const auto lacks_value = [&](const Line& line) {
      return !can_show(chart_.axes[axis], line.values[axis]);
    };
    if (std::ranges::any_of(chart_.lines, lacks_value)) label(axis, y(axis, NAN), "none");
  }

  const ParallelChart& chart_;
  std::vector<Scale> scales_;
  Canvas canvas_{kParallelWidth};
  double top_ = 0;
};

}  // namespace

std::string draw(const ParallelChart& chart, const std::string& title) {
  return ParallelPainter(chart).paint(title);
}

}  // namespace muster::charts
