#include <algorithm>
#include <cmath>
#include <utility>

#include "view/charts/charts.h"
#include "view/charts/frame.h"
#include "view/charts/markup.h"

namespace muster::charts {
namespace {

constexpr double kGroupGap = 0.5;  // In units of one bar's room, as is kHalfBar.
constexpr double kHalfBar = 0.36;
constexpr double kWidestHalfBar = 28;

double height_of(double value) { return std::isfinite(value) ? std::max(value, 0.0) : 0; }

double error_of(const BarChart::Bar& bar, size_t part) {
  return part < bar.errors.size() ? height_of(bar.errors[part]) : 0;
}

void paint(const BarChart& chart, const BarChart::Bar& bar, double place, Frame& frame) {
  const double middle = frame.x(place);
  const double half = std::min(frame.x(place + kHalfBar) - middle, kWidestHalfBar);
  std::string errors;
  double top = 0;
  for (size_t part = 0; part < bar.values.size(); ++part) {
    const double base = std::exchange(top, top + height_of(bar.values[part]));
    if (top == base) continue;
    frame.canvas().add(
        R"(<rect class="edge" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}" )"
        R"(stroke="#fff" stroke-width=".5"><title>{}: {:.6g}</title></rect>)",
        middle - half, frame.y(top), 2 * half, frame.y(base) - frame.y(top), colour(part),
        escaped(chart.parts[part]), bar.values[part]);
    const double error = error_of(bar, part);
    if (error > 0) errors += error_bar(middle, frame.y(top - error), frame.y(top + error));
  }
  if (errors.empty()) return;
  frame.canvas().add(R"(<path class="ink" fill="none" stroke="{}" d="{}"/>)", kInk, errors);
}

}  // namespace

std::string draw(const BarChart& chart, const std::string& title) {
  Axis x{.title = chart.x_title, .is_categorical = true};
  std::vector<Frame::Bracket> brackets;
  std::vector<double> tops = {0};
  double place = 0;
  for (const BarChart::Bar& bar : chart.bars) {
    if (!bar.group.empty() && (brackets.empty() || brackets.back().label != bar.group)) {
      place += brackets.empty() ? 0 : kGroupGap;
      brackets.push_back({.from = place - 0.5, .label = bar.group});
    }
    if (!bar.group.empty()) brackets.back().to = place + 0.5;
    x.ticks.push_back({place++, bar.label});
    double top = 0;
    for (size_t part = 0; part < bar.values.size(); ++part) {
      top += height_of(bar.values[part]);
      tops.push_back(top + error_of(bar, part));
    }
  }
  std::vector<LegendEntry> legend;
  for (size_t part = 0; chart.parts.size() > 1 && part < chart.parts.size(); ++part) {
    legend.push_back({.name = chart.parts[part], .index = part});
  }
  Frame frame({.x_axis = x,
               .y_axis = chart.y,
               .x = Scale(x, {}, Scale::Ends::kTight),
               .y = Scale(chart.y, tops, Scale::Ends::kRound),
               .legend = std::move(legend),
               .brackets = std::move(brackets)});
  for (size_t i = 0; i < chart.bars.size(); ++i) {
    paint(chart, chart.bars[i], x.ticks[i].value, frame);
  }
  return frame.finish(title);
}

}  // namespace muster::charts
