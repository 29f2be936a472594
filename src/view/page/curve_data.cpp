#include "view/page/curve_data.h"

#include <algorithm>

#include <fmt/core.h>

#include "view/results/sweep.h"

namespace muster::page {
namespace {

constexpr char kKeyJoint = '\t';

struct Line {
  std::string axis;
  std::vector<charts::Point> points;
};

Line line_against(const Curve& y, const Curve& x, const std::string& axis) {
  const CurvePair pair{&y, &x};
  const bool has_steps = !y.xs.empty() && !x.xs.empty() && x.axis == y.axis;
  return {axis, has_steps ? mean_by_step({&pair, 1}) : mean_in_order({&pair, 1})};
}

// Without logged steps, a metric such as "epoch" serves if it was printed as often.
Line usual_line(const Curves& curves, const Curve& y, bool has_succeeded) {
  const auto is_counter = [&](const auto& entry) {
    return counts_progress({entry.first}) && keeps_step(entry.second, y, has_succeeded);
  };
  const auto counter = y.xs.empty() ? std::ranges::find_if(curves, is_counter) : curves.end();
  const bool is_counted = counter != curves.end();
  const std::vector<double>& xs = is_counted ? counter->second.values : y.xs;
  Line line{is_counted ? counter->first : y.xs.empty() ? std::string(kOrderAxis) : y.axis};
  const size_t count = is_counted ? std::min(xs.size(), y.values.size()) : y.values.size();
  line.points.reserve(count);
  for (size_t i = 0; i < count; ++i)
    line.points.push_back(
        {xs.empty() ? static_cast<double>(i * y.stride + 1) : xs[i], y.values[i]});
  return line;
}

Line line_of(const Curves& curves, const std::string& key, bool has_succeeded,
             bool prefers_epochs) {
  const size_t joint = key.find(kKeyJoint);
  const auto y = curves.find(key.substr(0, joint));
  if (y == curves.end()) return {};
  const bool is_chosen = joint != std::string::npos;
  const auto x = curves.find(is_chosen ? key.substr(joint + 1) : "epoch");
  if (is_chosen && x == curves.end()) return {};
  const bool goes_by_epochs =
      prefers_epochs && x != curves.end() && y->second.axis == "step" && x->second.axis == "step";
  return is_chosen || goes_by_epochs ? line_against(y->second, x->second, x->first)
                                     : usual_line(curves, y->second, has_succeeded);
}

std::span<const charts::Point> part_of(std::span<const charts::Point> points,
                                       const CurveWish& wish) {
  if (!std::ranges::is_sorted(points, {}, &charts::Point::x)) return points;
  const auto first = std::ranges::lower_bound(points, wish.from, {}, &charts::Point::x);
  const auto end = std::ranges::upper_bound(points, wish.to, {}, &charts::Point::x);
  return {first - (first != points.begin() ? 1 : 0),
          std::max(first, end + (end != points.end() ? 1 : 0))};
}

// With enough digits to show how the values differ, which for most curves is six.
void write_numbers(JsonWriter& json, std::span<const Stretch> stretches, double Stretch::*member) {
  double low = NAN;
  double high = NAN;
  for (const Stretch& stretch : stretches) {
    low = std::fmin(low, stretch.*member);
    high = std::fmax(high, stretch.*member);
  }
  const double shared = std::log10(std::fmax(std::abs(low), std::abs(high)) / (high - low));
  const int digits = static_cast<int>(std::fmax(std::fmin(std::floor(shared) + 6, 15), 6));
  json.begin_array();
  for (const Stretch& stretch : stretches) {
    const double value = stretch.*member;
    if (!std::isfinite(value) || value == std::trunc(value)) {
      json.number(value);
    } else {
      json.raw(fmt::format("{:.{}g}", value, digits));
    }
  }
  json.end_array();
}

}  // namespace

std::string chart_key(const std::string& y, const std::string& x) {
  return x.empty() ? y : y + kKeyJoint + x;
}

std::vector<Stretch> stretches_of(std::span<const charts::Point> points, size_t most) {
  std::vector<Stretch> stretches;
  const auto add = [&](size_t from, size_t to) {
    Stretch stretch{.x = points[(from + to) / 2].x};
    double count = 0;
    for (const charts::Point& point : points.subspan(from, to - from)) {
      stretch.is_whole &= std::isfinite(point.y);
      if (!std::isfinite(point.y)) continue;
      stretch.mean = ++count == 1 ? point.y : std::lerp(stretch.mean, point.y, 1 / count);
      stretch.low = std::fmin(stretch.low, point.y);
      stretch.high = std::fmax(stretch.high, point.y);
    }
    stretches.push_back(stretch);
  };
  most = std::max<size_t>(most, 3);
  if (points.size() <= most) {
    for (size_t i = 0; i < points.size(); ++i) add(i, i + 1);
    return stretches;
  }
  const auto border = [&](size_t part) { return 1 + part * (points.size() - 2) / (most - 2); };
  add(0, 1);
  for (size_t part = 0; part < most - 2; ++part) add(border(part), border(part + 1));
  add(points.size() - 1, points.size());
  return stretches;
}

void write_curves(JsonWriter& json, const Curves& curves, bool has_succeeded,
                  const CurveWish& wish) {
  json.begin_object();
  for (const std::string& key : wish.charts) {
    const Line line = line_of(curves, key, has_succeeded, wish.prefers_epochs);
    const std::span<const charts::Point> points = part_of(line.points, wish);
    if (points.empty()) continue;
    const std::vector<Stretch> stretches = stretches_of(points, wish.most_points);
    json.key(key).begin_object().key("axis").string(line.axis);
    write_numbers(json.key("x"), stretches, &Stretch::x);
    write_numbers(json.key("y"), stretches, &Stretch::mean);
    if (stretches.size() < points.size()) {
      write_numbers(json.key("low"), stretches, &Stretch::low);
      write_numbers(json.key("high"), stretches, &Stretch::high);
      if (!std::ranges::all_of(stretches, &Stretch::is_whole)) json.key("hasGaps").boolean(true);
    }
    json.end_object();
  }
  json.end_object();
}

}  // namespace muster::page
