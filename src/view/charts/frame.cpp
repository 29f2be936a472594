#include "view/charts/frame.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace muster::charts {
namespace {

using enum Canvas::Anchor;

constexpr double kWidth = 400;
constexpr double kPlotHeight = 210;
constexpr double kTickLength = 4;
constexpr double kLabelGap = 6;
constexpr double kLongestLabel = 110;
constexpr int kSlant = 40;  // Degrees.
constexpr double kSlantRadians = kSlant * std::numbers::pi / 180;

double widest_label(const Scale& scale) {
  double widest = 0;
  for (const Tick& tick : scale.ticks()) {
    widest = std::max(widest, text_width(fitted(tick.label, kLongestLabel)));
  }
  return widest;
}

}  // namespace

Frame::Frame(const Plan& plan) : x_(plan.x), y_(plan.y), canvas_(kWidth) {
  left_ = kLineHeight + 2 * kLabelGap + kTickLength + widest_label(y_);
  right_ = kWidth - 14;
  const bool is_slanted = plan.x_axis.is_categorical && needs_slant();
  if (is_slanted) left_ = std::max(left_, widest_label(x_) * std::cos(kSlantRadians) + kLabelGap);
  top_ = canvas_.legend(plan.legend_title, plan.legend, kLabelGap) + 12;
  bottom_ = top_ + kPlotHeight;

  draw_y_axis(plan.y_axis.title);
  canvas_.rule(left_, bottom_, right_, bottom_);
  height_ = bottom_ + kTickLength + (is_slanted ? draw_slanted_labels() : draw_level_labels());
  height_ += draw_brackets(plan.brackets, height_);
  canvas_.text((left_ + right_) / 2, height_ + kLineHeight / 2 + 2,
               fitted(plan.x_axis.title, right_ - left_), kMiddle);
  height_ += kLineHeight + 6;
}

bool Frame::needs_slant() const {
  const std::vector<Tick>& ticks = x_.ticks();
  return !ticks.empty() && widest_label(x_) + kLabelGap > x(ticks[0].value + 0.5) - left_;
}

void Frame::draw_y_axis(const std::string& title) {
  double last = INFINITY;
  for (const Tick& tick : y_.ticks()) {
    const double at = y(tick.value);
    if (last - at < kLineHeight) continue;
    last = at;
    canvas_.grid_line(left_, at, right_, at);
    canvas_.rule(left_ - kTickLength, at, left_, at);
    canvas_.text(left_ - kTickLength - 3, at, fitted(tick.label, kLongestLabel), kEnd);
  }
  canvas_.rule(left_, top_, left_, bottom_);
  canvas_.text(kLineHeight / 2 + 1, (top_ + bottom_) / 2, fitted(title, kPlotHeight + 22), kMiddle,
               90);
}

double Frame::draw_level_labels() {
  double taken = -kLabelGap;
  for (const Tick& tick : x_.ticks()) {
    const std::string label = fitted(tick.label, kLongestLabel);
    const double at = x(tick.value);
    const double half = text_width(label) / 2;
    const double middle = std::clamp(at, half, kWidth - half);
    if (middle - half < taken + kLabelGap) continue;
    taken = middle + half;
    canvas_.rule(at, bottom_, at, bottom_ + kTickLength);
    canvas_.text(middle, bottom_ + kTickLength + kLineHeight / 2 + 3, label, kMiddle);
  }
  return kLineHeight + 2;
}

double Frame::draw_slanted_labels() {
  const double least_distance = (kFontSize + 3) / std::sin(kSlantRadians);
  double last = -least_distance;
  for (const Tick& tick : x_.ticks()) {
    const double at = x(tick.value);
    if (at - last < least_distance) continue;
    last = at;
    canvas_.rule(at, bottom_, at, bottom_ + kTickLength);
    canvas_.text(at + 2, bottom_ + kTickLength + kLabelGap, fitted(tick.label, kLongestLabel), kEnd,
                 kSlant);
  }
  return widest_label(x_) * std::sin(kSlantRadians) + kLineHeight;
}

double Frame::draw_brackets(const std::vector<Bracket>& brackets, double from_y) {
  for (const Bracket& bracket : brackets) {
    const double from = x(bracket.from);
    const double to = x(bracket.to);
    canvas_.add(R"(<path stroke="{}" d="M{:.1f} {:.1f}H{:.1f}"/>)", kGrey, from, from_y + 1, to);
    canvas_.text((from + to) / 2, from_y + kLineHeight / 2 + 3, fitted(bracket.label, to - from),
                 kMiddle);
  }
  return brackets.empty() ? 0 : kLineHeight + 4;
}

}  // namespace muster::charts
