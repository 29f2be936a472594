#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "view/page/figures.h"
#include "view/page/plotting.h"

namespace muster::page {
namespace {

using Look = charts::Series::Look;

constexpr size_t kMostBars = 24;

enum class Measure { kTime, kPerModelTime, kShare };

// "update" and "deliver" for "time_update" and "time_deliver".
std::vector<std::string> short_names(const Results& results, const Places& columns) {
  std::vector<std::string> names;
  for (const size_t column : columns) names.push_back(results.columns[column].name);
  while (names.size() > 1 && names.front().find('_') != std::string::npos) {
    const std::string start = names.front().substr(0, names.front().find('_') + 1);
    const auto goes_on = [&](const std::string& name) {
      return name.starts_with(start) && name != start;
    };
    if (!std::ranges::all_of(names, goes_on)) break;
    for (std::string& name : names) name.erase(0, start.size());
  }
  return names;
}

bool says_weak(const Results& results, const ResultRow& row) {
  for (size_t place = 0; place < row.values.end(); ++place) {
    const auto* text = text_if_any(row[place]);
    const std::string& name = results.columns[place].name;
    if (text != nullptr && *text == "weak" &&
        (name == "mode" || name.find("scaling") != std::string::npos))
      return true;
  }
  return false;
}

// The figures of some tasks of one step, over one count.
class ScalingPlotter {
 public:
  ScalingPlotter(const Results& results, const Sweep& sweep, const Scaling& scaling, Rows rows,
                 size_t x, Figures& figures)
      : results_(results),
        sweep_(sweep),
        scaling_(scaling),
        rows_(std::move(rows)),
        x_(x),
        axis_(results, rows_, x),
        others_(series_columns(sweep, rows_, x)),
        groups_(sorted_groups(rows_, others_)),
        figures_(figures) {
    note_ = spread_note(results, sweep, "error bars") + absence_note(results, rows_, scaling.time);
    if (groups_.size() > charts::kColours) {
      note_ += fmt::format("Only the fastest {} of {} settings; --where chooses others. ",
                           charts::kColours, groups_.size());
      groups_ = best_groups(std::move(groups_), scaling.time, Goal::kMin, charts::kColours);
    }
  }

  void plot(bool is_weak) {
    const Measure measure = scaling_.model_time ? Measure::kPerModelTime : Measure::kTime;
    const std::string subject = scaling_.model_time ? "real-time factor" : "time";
    const std::string y_title = scaling_.model_time ? subject : time_title();
    add_bars("stacked times", time_title(), scaling_.stack, Measure::kTime);
    add_bars(subject + " by phase", y_title, scaling_.phases, measure);
    add_bars("shares of the phases", "share of the phases' sum [%]", scaling_.phases,
             Measure::kShare);
    if (axis_.value_count() < 2) return;
    add_times(subject, y_title, measure);
    add_gains(is_weak);
  }

 private:
  std::string time_title() const {
    const std::string unit = results_.columns[scaling_.time].unit_in(sweep_.step);
    // Model time is given in the unit of the times, which is seconds unless they have another.
    const bool is_in_seconds = scaling_.time == Results::kSeconds || scaling_.model_time;
    return unit.empty() && !is_in_seconds ? "time"
                                          : fmt::format("time [{}]", unit.empty() ? "s" : unit);
  }

  std::string title_of(const std::string& subject) const {
    return title_in(results_, sweep_.step, subject + " against " + results_.columns[x_].name);
  }

  // For each of `parts`: its values in the counted tasks that have them all.
  std::vector<std::vector<double>> measured(const Rows& rows, const Places& parts,
                                            Measure measure) const {
    std::vector<std::vector<double>> all(parts.size());
    for (const ResultRow* row : counted(rows)) {
      std::vector<double> values;
      for (const size_t part : parts) values.push_back(number_in((*row)[part]).value_or(NAN));
      const double sum = std::accumulate(values.begin(), values.end(), 0.0);
      double divisor = measure == Measure::kShare ? sum / 100 : 1;
      if (measure == Measure::kPerModelTime)
        divisor = number_in((*row)[scaling_.model_time.value_or(0)]).value_or(NAN);
      if (!std::isfinite(sum / divisor)) continue;
      for (size_t i = 0; i < parts.size(); ++i) all[i].push_back(values[i] / divisor);
    }
    return all;
  }

  // The error of a part is that of the stack up to its top. Of many parts only the last has an
  // error bar, since thin parts would vanish under theirs.
  charts::BarChart::Bar bar_of(const Rows& rows, const Places& parts, Measure measure) const {
    charts::BarChart::Bar bar{.label = text_in((*rows.front())[x_])};
    std::vector<double> tops;
    for (const std::vector<double>& values : measured(rows, parts, measure)) {
      tops.resize(values.size());
      std::ranges::transform(tops, values, tops.begin(), std::plus());
      bar.values.push_back(summarise(values).mean);
      const bool is_marked = parts.size() <= 2 || bar.values.size() == parts.size();
      bar.errors.push_back(is_marked && measure != Measure::kShare ? summarise(tops).deviation
                                                                   : NAN);
    }
    return bar;
  }

  void add_bars(const std::string& subject, const std::string& y_title, const Places& parts,
                Measure measure) {
    if (parts.empty() || measured(rows_, parts, measure).front().empty()) return;
    const bool names_groups = groups_.size() <= 2 && others_.size() == 1 && !sweep_.side;
    charts::BarChart chart{
        .x_title = axis_.axis().title +
                   (others_.empty() || names_groups ? "" : ", by " + names_of(results_, others_)),
        .y = {.title = y_title, .has_zero = true},
        .parts = short_names(results_, parts)};
    const auto finish = [&] {
      const std::string note =
          measure == Measure::kShare ? absence_note(results_, rows_, parts.front()) : note_;
      figures_.push_back({title_of(subject), note, charts::draw(chart, title_of(subject))});
      chart.bars.clear();
    };
    for (const Rows& group : groups_) {
      if (!chart.bars.empty() && chart.bars.size() + axis_.value_count() > kMostBars) finish();
      for (const Rows& rows : sorted_groups(group, {x_})) {
        chart.bars.emplace_back(bar_of(rows, parts, measure)).group =
            names_groups ? label_of(results_, *group.front(), others_)
                         : values_of(*group.front(), others_);
      }
    }
    finish();
  }

  charts::LineChart times(Measure measure) const {
    charts::LineChart chart{.x = axis_.axis(), .legend_title = names_of(results_, others_)};
    for (const Rows& group : groups_) {
      charts::Series& series =
          chart.series.emplace_back(charts::Series{values_of(*group.front(), others_)});
      for (const Rows& rows : sorted_groups(group, {x_})) {
        const Summary time = summarise(measured(rows, {scaling_.time}, measure).front());
        if (time.mean > 0)
          series.points.push_back({axis_.place_of(*rows.front()), time.mean, time.deviation});
      }
    }
    return chart;
  }

  void add_times(const std::string& subject, const std::string& y_title, Measure measure) {
    charts::LineChart chart = times(measure);
    chart.y = {.title = y_title, .is_log = true};
    const std::string source = results_.columns[scaling_.time].name;
    figures_.push_back({title_of(subject),
                        fmt::format("From {}, on a logarithmic axis. {}", source, note_),
                        charts::draw(chart, title_of(subject))});
  }

  void add_gains(bool is_weak) {
    charts::LineChart efficiency = times(Measure::kTime);
    std::vector<double> counts;
    for (const Rows& rows : sorted_groups(rows_, {x_}))
      counts.push_back(axis_.place_of(*rows.front()));
    std::erase_if(counts, [](double count) { return std::isnan(count); });
    charts::LineChart speed_up = efficiency;
    for (size_t i = 0; i < efficiency.series.size(); ++i) {
      const std::vector<charts::Point> points = efficiency.series[i].points;
      for (size_t j = 0; j < points.size(); ++j) {
        const charts::Point& first = points.front();
        const charts::Point& point = points[j];
        const double share = first.y / point.y * (is_weak ? 1 : first.x / point.x);
        const double doubt = j == 0 ? 0 : std::hypot(first.error / first.y, point.error / point.y);
        const double gain = share * point.x / counts.front();
        efficiency.series[i].points[j] = {point.x, 100 * share, 100 * share * doubt};
        speed_up.series[i].points[j] = {point.x, gain, gain * doubt};
      }
    }
    speed_up.series.push_back({"ideal", Look::kReference});
    efficiency.series.push_back({"ideal", Look::kReference});
    for (const double count : counts) {
      speed_up.series.back().points.push_back({count, count / counts.front()});
      efficiency.series.back().points.push_back({count, 100});
    }
    const bool is_log = speed_up.x.is_log;
    speed_up.y = {
        .title = is_weak ? "scaled speed-up" : "speed-up", .is_log = is_log, .has_zero = !is_log};
    efficiency.y = {.title = "parallel efficiency [%]", .has_zero = true};

    const std::string kind = is_weak ? "weak" : "strong";
    const std::string note =
        fmt::format("{} scaling of {}, relative to each line's first point. {}",
                    is_weak ? "Weak" : "Strong", results_.columns[scaling_.time].name, note_);
    for (const auto& [subject, chart] :
         {std::pair(" speed-up", &speed_up), std::pair(" efficiency", &efficiency)}) {
      figures_.push_back(
          {title_of(kind + subject), note, charts::draw(*chart, title_of(kind + subject))});
    }
  }

  const Results& results_;
  const Sweep& sweep_;
  const Scaling& scaling_;
  Rows rows_;
  size_t x_;
  ColumnAxis axis_;
  Places others_;
  std::vector<Rows> groups_;
  std::string note_;
  Figures& figures_;
};

}  // namespace

Figures scaling_figures(const Results& results, std::span<const Sweep> sweeps,
                        const Scaling& scaling) {
  Figures figures;
  for (const Sweep& sweep : sweeps) {
    for (const size_t x : scaling.over) {
      std::map<bool, Rows> by_weakness;
      for (const ResultRow* row : sweep.rows) {
        if (!number_in((*row)[x])) continue;
        by_weakness[x == scaling.over.front() && scaling.is_weak.value_or(says_weak(results, *row))]
            .push_back(row);
      }
      for (auto& [is_weak, rows] : by_weakness) {
        const bool is_varied = group_rows(rows, {x}).size() > 1;
        if (summarise(rows, scaling.time).n == 0 || (!is_varied && x != scaling.over.front()))
          continue;
        ScalingPlotter(results, sweep, scaling, std::move(rows), x, figures).plot(is_weak);
      }
    }
  }
  return figures;
}

}  // namespace muster::page
