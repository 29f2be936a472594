#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "view/page/figures.h"
#include "view/page/plotting.h"

namespace muster::page {
namespace {

using Look = charts::Series::Look;

constexpr size_t kMostMarkers = 200;
constexpr size_t kMostCategories = 60;
constexpr size_t kMostFigures = 60;
constexpr size_t kMostBytes = 3 << 19;
constexpr double kSweepLogRatio = 30;

// A metric against one parameter. Different settings are never averaged.
class SweepPlot {
 public:
  SweepPlot(const Results& results, const Sweep& sweep, const PlotSpec& spec, size_t x)
      : results_(results),
        sweep_(sweep),
        spec_(spec),
        x_(x),
        axis_(results, sweep.rows, x),
        others_(series_columns(sweep, sweep.rows, x)) {
    if (spec.by && std::ranges::count(others_, *spec.by) == 0) others_.push_back(*spec.by);
  }

  bool is_legible() const {
    return !axis_.axis().is_categorical || axis_.value_count() <= kMostCategories;
  }

  std::optional<Figure> make() {
    const ResultColumn& metric = results_.columns[spec_.y];
    chart_ = {.x = axis_.axis(), .y = {.title = metric.heading_in(sweep_.step)}};
    if (x_ == sweep_.side) chart_.x.title = "run";
    std::vector<Rows> groups = listed_groups(results_, sweep_.rows, others_);
    if (results_.columns[x_].name == "file" && groups.size() > charts::kColours) {
      caption_ = choice_note(metric.goal_in(sweep_.step), charts::kColours, groups.size());
      groups =
          best_groups(std::move(groups), spec_.y, metric.goal_in(sweep_.step), charts::kColours);
    }
    const bool is_simple = !spec_.by || others_.size() == 1;
    groups.size() <= charts::kColours&& is_simple ? add_lines(groups) : add_cloud();

    std::vector<double> ys;
    for (const charts::Series& series : chart_.series) {
      for (const charts::Point& point : series.points) ys.push_back(point.y);
    }
    if (std::ranges::none_of(ys, [](double y) { return std::isfinite(y); })) return std::nullopt;
    chart_.y.is_log = charts::suits_log_axis(ys, kSweepLogRatio);
    spec_.apply_log(chart_);
    const std::string title =
        title_in(results_, sweep_.step, metric.name + " against " + names_of(results_, {x_}));
    return Figure{title, caption_ + absence_note(results_, sweep_.rows, spec_.y),
                  charts::draw(chart_, title)};
  }

 private:
  charts::Point point_of(const Rows& setting) const {
    const Summary summary = summarise(setting, spec_.y);
    return {axis_.place_of(*setting.front()), summary.mean, summary.deviation};
  }

  void add_lines(const std::vector<Rows>& groups) {
    // In a random search, everything else changes from one point to the next as well.
    const auto moves_along = [&](size_t axis) {
      return axis != x_ && determine(sweep_.rows, {x_}, axis);
    };
    const bool is_scattered = results_.columns[x_].source != ResultColumn::Source::kParam ||
                              std::ranges::count(sweep_.seeds, x_) > 0 ||
                              std::ranges::any_of(sweep_.axes, moves_along);
    Look look = chart_.x.is_categorical || is_scattered ? Look::kMarkers : Look::kLine;
    if (axis_.value_count() * groups.size() > kMostMarkers) look = Look::kDots;
    chart_.legend_title = names_of(results_, others_);
    bool has_bars = false;
    for (const Rows& group : groups) {
      charts::Series series{values_of(*group.front(), others_), look};
      for (const Rows& setting : sorted_groups(group, {x_})) {
        has_bars |= series.points.emplace_back(point_of(setting)).error > 0;
      }
      chart_.series.push_back(std::move(series));
    }
    if (look == Look::kDots) caption_ += "A dot for the mean of each setting. ";
    if (look != Look::kDots && has_bars) caption_ += spread_note(results_, sweep_, "error bars");
  }

  void add_cloud() {
    Places colour_by;
    const std::optional<size_t> wanted = spec_.by ? spec_.by : sweep_.side;
    for (const size_t column : wanted ? Places{*wanted} : others_) {
      if (colour_by.empty() && group_rows(sweep_.rows, {column}).size() <= charts::kColours)
        colour_by.assign(1, column);
    }
    Places setting = others_;
    setting.push_back(x_);
    chart_.legend_title = names_of(results_, colour_by);
    for (const Rows& group : listed_groups(results_, sweep_.rows, colour_by)) {
      charts::Series series{values_of(*group.front(), colour_by), Look::kDots};
      for (const Rows& rows : group_rows(group, setting)) {
        series.points.emplace_back(point_of(rows)).error = NAN;
      }
      chart_.series.push_back(std::move(series));
    }
    caption_ +=
        fmt::format("A dot for the mean of each setting of {}. ", names_of(results_, others_));
  }

  const Results& results_;
  const Sweep& sweep_;
  const PlotSpec& spec_;
  size_t x_;
  ColumnAxis axis_;
  Places others_;
  charts::LineChart chart_;
  std::string caption_;
};

Places usual_axes(const Results& results, const Sweep& sweep) {
  for (const size_t axis : sweep.axes) {
    if (results.columns[axis].name == "file") return {axis};  // Followers go by checkpoint.
  }
  if (!sweep.axes.empty()) return sweep.axes;
  return sweep.side ? Places{*sweep.side} : sweep.seeds;
}

std::vector<PlotSpec> default_plot_specs(const Results& results, const Sweep& sweep,
                                         bool run_has_metrics) {
  std::vector<PlotSpec> specs;
  for (const size_t metric : run_has_metrics ? sweep.metrics : Places{Results::kSeconds}) {
    if (!counts_progress(results.columns[metric])) specs.push_back({metric});
  }
  return specs;
}

}  // namespace

Figures sweep_figures(const Results& results, std::span<const Sweep> sweeps,
                      const ResultOptions& options) {
  const std::vector<PlotSpec> given = plot_specs(results, options);
  const bool is_chosen = options.has("plot");
  const bool has_metrics = any_has_metrics(sweeps);
  Figures figures;
  size_t bytes = 0;
  for (const Sweep& sweep : sweeps) {
    for (const PlotSpec& spec :
         is_chosen ? given : default_plot_specs(results, sweep, has_metrics)) {
      if (spec.is_curve) continue;
      for (const size_t x : spec.x ? Places{*spec.x} : usual_axes(results, sweep)) {
        if (!is_chosen && (figures.size() == kMostFigures || bytes > kMostBytes)) {
          figures.back().caption +=
              "There is no room for the other charts; --plot chooses any of them.";
          return figures;
        }
        if (std::ranges::none_of(sweep.rows, [&](const ResultRow* row) { return row->has(x); }))
          continue;
        SweepPlot plot(results, sweep, spec, x);
        if (auto figure = spec.x || plot.is_legible() ? plot.make() : std::nullopt) {
          bytes += figure->svg.size();
          figures.push_back(std::move(*figure));
        }
      }
    }
  }
  return figures;
}

}  // namespace muster::page
