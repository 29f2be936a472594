#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "view/page/figures.h"
#include "view/page/plotting.h"

namespace muster::page {
namespace {

constexpr size_t kShortestCurve = 3;
constexpr size_t kMostSeeds = 10;
constexpr size_t kMostHeldValues = 2000;
constexpr size_t kMostPoints = 200;
constexpr size_t kMostCurveFigures = 18;
constexpr double kCurveLogRatio = 20;

// The tasks of one setting whose curves count. Stale, pruned and failed tasks count only where
// there are no others.
Rows tasks_to_show(const Rows& setting) {
  Rows rows = setting;
  std::erase_if(rows, [](const ResultRow* row) {
    return (!row->has_finished() || row->is_stale) && row->state != State::kRunning;
  });
  if (rows.empty()) rows = counted(setting);
  if (rows.empty())
    std::ranges::copy_if(setting, std::back_inserter(rows),
                         [](const ResultRow* row) { return has_succeeded(row->state); });
  if (rows.empty())
    std::ranges::copy_if(setting, std::back_inserter(rows),
                         [](const ResultRow* row) { return row->state == State::kFailed; });
  rows.resize(std::min(rows.size(), kMostSeeds));
  return rows;
}

class CurvePlotter {
 public:
  CurvePlotter(const Results& results, const Sweep& sweep, const CurveReader& read)
      : results_(results), sweep_(sweep), read_(read) {}

  std::optional<Figure> plot(const PlotSpec& spec) {
    const ResultColumn& metric = results_.columns[spec.y];
    Places columns = spec.by ? Places{*spec.by} : Places();
    for (const size_t axis : telling_apart(sweep_.rows, columns, sweep_.axes))
      columns.push_back(axis);
    std::vector<Rows> settings = listed_groups(results_, sweep_.rows, columns);
    const size_t most = charts::kColours / (sweep_.side ? 2 : 1);
    std::string caption = choice_note(metric.goal_in(sweep_.step), most, settings.size());
    settings = best_groups(std::move(settings), spec.y, metric.goal_in(sweep_.step), most);
    if (sweep_.side) columns.push_back(*sweep_.side);

    std::vector<Rows> lines;
    for (const Rows& setting : settings) {
      for (const Rows& rows : sorted_groups(setting, columns)) lines.push_back(tasks_to_show(rows));
    }
    const std::string& name = results_.series_name(spec.y);
    const std::string axis = axis_of(name, lines);
    const std::optional<size_t> x = spec.x || !axis.empty() ? spec.x : counter_for(name, lines);
    charts::LineChart chart{.x = {.title = x ? results_.columns[*x].heading_in(sweep_.step)
                                           : axis.empty() ? std::string(kOrderAxis)
                                                          : axis},
                            .y = {.title = metric.heading_in(sweep_.step)},
                            .legend_title = names_of(results_, columns)};
    const auto goal = metric.goal_in(sweep_.step);
    const Rows best =
        goal && lines.size() > 1 ? best_groups(lines, spec.y, goal, 1).front() : Rows();
    std::vector<double> ys;
    for (const Rows& rows : lines) {
      const std::vector<charts::Point> points = mean_curve(rows, name, x, axis);
      if (points.size() < (spec.is_curve ? 2 : kShortestCurve)) continue;
      if (points.size() > kMostPoints && !caption.ends_with("averaged. "))
        caption += "Neighbouring values are averaged. ";
      const bool is_best = rows == best && std::isfinite(summarise(rows, spec.y).mean);
      const std::string mark = rows.front()->state == State::kFailed ? " (failed)"
                               : rows.front()->is_stale              ? " (stale)"
                               : rows.front()->is_pruned             ? " (pruned)"
                               : is_best                             ? " (best)"
                                                                     : "";
      chart.series.push_back({values_of(*rows.front(), columns) + mark,
                              charts::Series::Look::kCurve, charts::thinned(points, kMostPoints),
                              is_best});
      for (const charts::Point& point : chart.series.back().points) ys.push_back(point.y);
    }
    if (chart.series.empty()) return std::nullopt;
    // The last two colours are too pale for the best.
    const auto best_line = std::ranges::find(chart.series, true, &charts::Series::is_best);
    if (best_line != chart.series.end() && best_line - chart.series.begin() >= 6)
      std::rotate(chart.series.begin(), best_line, best_line + 1);
    chart.y.is_log = charts::suits_log_axis(ys, kCurveLogRatio);
    spec.apply_log(chart);
    if (charts::cut_off_starts(chart)) caption += "The axis leaves out the first values. ";
    const std::string title = title_in(results_, sweep_.step, "curves of " + metric.name);
    return Figure{title,
                  caption + spread_note(results_, sweep_, "bands") +
                      lineage_note(results_, sweep_.rows) + omission_note(settings),
                  charts::draw(chart, title)};
  }

 private:
  std::string omission_note(const std::vector<Rows>& settings) const {
    size_t failed = 0;
    bool has_many = false;
    for (const Rows& setting : settings) {
      const Rows shown = tasks_to_show(setting);
      has_many |= setting.size() > kMostSeeds * (sweep_.side ? 2 : 1);
      if (shown.empty() || shown.front()->state == State::kFailed) continue;
      failed += std::ranges::count(setting, State::kFailed, &ResultRow::state);
    }
    return (has_many ? fmt::format("At most {} tasks of a setting are read. ", kMostSeeds) : "") +
           (failed > 0 ? fmt::format("Failed tasks not shown: {}.", failed) : "");
  }

  const Curve& curve_of(const ResultRow* row, const std::string& metric) {
    const auto [place, is_new] = curves_.try_emplace(row);
    for (const auto& [name, curve] : is_new ? read_(*row) : Curves()) {
      place->second[name] = bounded_curve(curve.values, curve.stride, curve.xs, kMostHeldValues);
      place->second[name].axis = curve.axis;
    }
    return place->second[metric];
  }

  // Finds a metric such as "epoch" that rises, and was printed as often as `metric`.
  std::optional<size_t> counter_for(const std::string& metric, const std::vector<Rows>& lines) {
    for (size_t place = 0; place < results_.columns.size(); ++place) {
      const ResultColumn& column = results_.columns[place];
      const auto is_in_step = [&](const ResultRow* row) {
        const Curve& curve = curve_of(row, metric);
        return curve.values.empty() ||
               keeps_step(curve_of(row, column.name), curve, has_succeeded(row->state));
      };
      const auto all_keep_step = [&](const Rows& rows) {
        return std::ranges::all_of(rows, is_in_step);
      };
      if (column.source == ResultColumn::Source::kMetric && counts_progress(column) &&
          std::ranges::all_of(lines, all_keep_step)) {
        return place;
      }
    }
    return std::nullopt;
  }

  // What the logs of `metric` count, if they have steps. Where they differ, the steps count.
  std::string axis_of(const std::string& metric, const std::vector<Rows>& lines) {
    std::string axis;
    for (const Rows& rows : lines) {
      for (const ResultRow* row : rows) {
        const Curve& curve = curve_of(row, metric);
        if (!curve.values.empty() && curve.xs.empty()) return "";
        if (!curve.xs.empty() && axis != "step") axis = curve.axis;
      }
    }
    return axis;
  }

  std::vector<charts::Point> mean_curve(const Rows& rows, const std::string& metric,
                                        std::optional<size_t> x, const std::string& axis) {
    std::vector<CurvePair> curves;
    for (const ResultRow* row : rows) {
      const Curve& curve = curve_of(row, metric);
      if (axis.empty() || (curve.axis == axis && !curve.xs.empty()))
        curves.push_back({&curve, x ? &curve_of(row, results_.series_name(*x)) : nullptr});
    }
    const auto has_steps = [](const CurvePair& pair) {
      return pair.x == nullptr || pair.x->axis == pair.y->axis;
    };
    return !axis.empty() && std::ranges::all_of(curves, has_steps) ? mean_by_step(curves)
                                                                   : mean_in_order(curves);
  }

  const Results& results_;
  const Sweep& sweep_;
  const CurveReader& read_;
  std::map<const ResultRow*, Curves> curves_;
};

}  // namespace

Figures curve_figures(const Results& results, std::span<const Sweep> sweeps,
                      const ResultOptions& options, const CurveReader& read) {
  std::vector<PlotSpec> given = plot_specs(results, options);
  std::erase_if(given, [](const PlotSpec& spec) { return !spec.is_curve; });
  Figures figures;
  for (const Sweep& sweep : sweeps) {
    std::vector<PlotSpec> specs = given;
    for (const size_t metric : options.has("plot") ? Places() : sweep.metrics) {
      if (!counts_progress(results.columns[metric])) specs.push_back({metric});
    }
    CurvePlotter plotter(results, sweep, read);
    for (const PlotSpec& spec : specs) {
      if (!sweep.rows.front()->has(spec.y) ||
          (!spec.is_curve && figures.size() >= kMostCurveFigures))
        continue;
      if (auto figure = plotter.plot(spec)) figures.push_back(std::move(*figure));
    }
  }
  return figures;
}

}  // namespace muster::page
