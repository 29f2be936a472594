#include "view/page/run_data.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "text/json.h"
#include "view/page/curve_data.h"
#include "view/page/plotting.h"
#include "view/page/sections.h"
#include "view/results/order.h"

namespace muster::page {
namespace {

constexpr size_t kProbesPerMetric = 8;
constexpr size_t kMostProbes = 32;  // For each step.
constexpr size_t kMostChoices = 64;
constexpr size_t kMostLiveTasks = 10'000;

// Of a written page.
constexpr size_t kMostWrittenTasks = 1000;
constexpr size_t kMostWrittenCharts = 18;
constexpr size_t kCurveBytes = 1'800'000;
constexpr size_t kDetailBytes = 400'000;
constexpr size_t kBytesPerPoint = 32;
constexpr size_t kFewestPoints = 100;
constexpr size_t kMostWrittenPoints = 4000;

struct CurveChart {
  const Sweep* sweep = nullptr;
  PlotSpec spec;
  std::string key;
};

// The place of the `i`-th of `count` items that are spread evenly over `size`, with both ends.
size_t spread(size_t i, size_t count, size_t size) {
  return i * (size - 1) / std::max<size_t>(count - 1, 1);
}

bool has_started(const ResultRow* row) {
  return row->state != State::kPending && number_in((*row)[Results::kSeconds]).has_value();
}

// Tells which metrics have more than one value, from a few tasks that have run for different times.
class CurveProbe {
 public:
  CurveProbe(const RunContent& run, const Sweep& sweep) : run_(run), rows_(sweep.rows) {
    std::erase_if(rows_, std::not_fn(has_started));
    std::ranges::stable_sort(rows_, std::greater(), [](const ResultRow* row) {
      return number_in((*row)[Results::kSeconds]);
    });
  }

  bool has_curve(size_t metric) {
    Rows rows = rows_;
    std::erase_if(rows, [&](const ResultRow* row) {
      return !std::holds_alternative<double>((*row)[metric]);
    });
    const size_t tries = std::min(rows.size(), kProbesPerMetric);
    for (size_t i = 0; i < tries; ++i) {
      const ResultRow* row = rows[spread(i, tries, rows.size())];
      if (!lengths_.contains(row) && lengths_.size() == kMostProbes) continue;
      if (lengths_of(row)[run_.results.series_name(metric)] > 1) return true;
    }
    return false;
  }

 private:
  std::map<std::string, size_t>& lengths_of(const ResultRow* row) {
    const auto [place, is_new] = lengths_.try_emplace(row);
    if (is_new) {
      for (const auto& [name, curve] : run_.read_curves(*row))
        place->second[name] = curve.values.size();
    }
    return place->second;
  }

  const RunContent& run_;
  Rows rows_;
  std::map<const ResultRow*, std::map<std::string, size_t>> lengths_;
};

// The chosen plots come first.
std::vector<CurveChart> curve_charts(const RunContent& run, std::span<const Sweep> sweeps) {
  const Results& results = run.results;
  std::vector<PlotSpec> given = plot_specs(results, run.options);
  std::erase_if(given, [](const PlotSpec& spec) { return !spec.is_curve; });
  std::vector<CurveChart> charts;
  for (const Sweep& sweep : sweeps) {
    std::vector<PlotSpec> specs = given;
    for (const size_t metric : without_progress(results, sweep.metrics)) {
      if (std::ranges::count(given, metric, &PlotSpec::y) == 0) specs.push_back({metric});
    }
    CurveProbe probe(run, sweep);
    for (const PlotSpec& spec : specs) {
      if (!probe.has_curve(spec.y)) continue;
      charts.push_back({&sweep, spec,
                        chart_key(results.series_name(spec.y),
                                  spec.x ? results.series_name(*spec.x) : std::string())});
    }
  }
  std::stable_partition(charts.begin(), charts.end(),
                        [](const CurveChart& one) { return one.spec.is_curve; });
  return charts;
}

// The best of each chart, and then the second best, take turns with the tasks that are running.
Rows by_interest(const Results& results, Rows rows, std::span<const CurveChart> charts) {
  std::erase_if(rows, std::not_fn(has_started));
  std::vector<size_t> ranks(results.rows.size(), SIZE_MAX);
  const auto rank_of = [&](const ResultRow* row) -> size_t& {
    return ranks[row - results.rows.data()];
  };
  const auto rank = [&](const Rows& order) {
    for (size_t i = 0; i < order.size(); ++i) rank_of(order[i]) = std::min(rank_of(order[i]), i);
  };
  Rows running = rows;
  std::erase_if(running, [](const ResultRow* row) { return row->state != State::kRunning; });
  rank(running);
  for (const auto& [sweep, spec, key] : charts.first(std::min(charts.size(), kMostWrittenCharts))) {
    const size_t metric = spec.y;
    const auto goal = results.columns[metric].goal_in(sweep->step);
    Rows order = sweep->rows;
    std::ranges::stable_sort(order, {}, [&](const ResultRow* row) {
      const double value = number_in((*row)[metric]).value_or(NAN);
      return std::pair(!row->has_finished() || row->is_stale || std::isnan(value),
                       !goal || std::isnan(value) ? INFINITY
                       : goal == Goal::kMin       ? value
                                                  : -value);
    });
    rank(order);
  }
  std::ranges::stable_sort(rows, {}, rank_of);
  return rows;
}

void write_chart(JsonWriter& json, const Results& results, const CurveChart& chart) {
  const size_t step = chart.sweep->step;
  const ResultColumn& metric = results.columns[chart.spec.y];
  const auto goal = metric.goal_in(step);
  json.begin_object().key("key").string(chart.key).key("step").string(results.steps[step]);
  json.key("title").string(title_in(results, step, metric.name));
  json.key("metric").string(metric.name).key("heading").string(metric.heading_in(step));
  json.key("goal").string_or_null(goal ? name_of(*goal) : "");
  json.key("log").string_or_null(chart.spec.log.value_or(""));
  json.key("by").string_or_null(chart.spec.by ? results.columns[*chart.spec.by].name : "");
  json.key("axes").begin_array();
  for (const size_t axis : chart.sweep->axes) json.string(results.columns[axis].name);
  json.end_array().end_object();
}

// Each parameter's values in the tables' order, so that a colour is settled before its tasks start.
// Of very many, some from the first to the last.
void write_choices(JsonWriter& json, const Results& results, const Rows& rows) {
  json.begin_object();
  for (size_t place = 0; place < results.columns.size(); ++place) {
    const ResultColumn& column = results.columns[place];
    if (column.source != ResultColumn::Source::kParam || column.is_hidden) continue;
    Rows distinct;
    for (const Rows& group : group_rows(rows, {place})) {
      if (group.front()->has(place)) distinct.push_back(group.front());
    }
    distinct = in_order(results, std::move(distinct), {place});
    const size_t count = std::min(distinct.size(), kMostChoices);
    json.key(column.name).begin_array();
    for (size_t i = 0; i < count; ++i)
      json.string(text_in((*distinct[spread(i, count, distinct.size())])[place]));
    json.end_array();
  }
  json.end_object();
}

// Leaves the object open.
void begin_task(JsonWriter& json, const Results& results, const ResultRow& row) {
  json.begin_object().key("id").integer(row.id()).key("step").string(results.steps[row.step]);
  json.key("state").string(name_of(row.state));
  json.key("mark").string_or_null(row.is_stale ? "stale" : row.is_pruned ? "pruned" : "");
  if (has_ended(row.state)) json.key("seconds").string(text_in(row[Results::kSeconds]));
  for (const auto source : {ResultColumn::Source::kParam, ResultColumn::Source::kMetric}) {
    json.key(source == ResultColumn::Source::kParam ? "params" : "values").begin_object();
    for (size_t place = 0; place < results.columns.size(); ++place) {
      const ResultColumn& column = results.columns[place];
      if (column.source != source || column.is_hidden) continue;
      if (const auto* text = text_if_any(row[place])) json.key(column.name).string(*text);
      if (const auto* number = std::get_if<double>(&row[place]))
        json.key(column.name).number(*number);
    }
    json.end_object();
  }
}

// Adds to each task what a live page would ask its server for.
class Embedder {
 public:
  Embedder(const RunContent& run, std::span<const CurveChart> charts, const Rows& tasks)
      : run_(run) {
    const size_t points =
        kCurveBytes / kBytesPerPoint / std::max<size_t>(tasks.size() * charts.size(), 1);
    for (const CurveChart& chart : charts) {
      CurveWish& wish = wishes_[chart.sweep->step];
      wish.charts.push_back(chart.key);
      wish.most_points = std::clamp(points, kFewestPoints, kMostWrittenPoints);
    }
    std::set<TaskId> ids;
    for (const ResultRow* task : tasks) ids.insert(task->id());
    run.history.for_each(
        [&](const Attempt& attempt) {
          if (attempt.is_latest && ids.contains(attempt.task)) attempts_[attempt.task] = attempt;
        },
        [&](TaskId task) { return ids.contains(task); });
  }

  bool has_room() const { return curve_bytes_ < kCurveBytes; }

  void add(JsonWriter& json, const ResultRow& row) {
    if (const auto wish = wishes_.find(row.step); wish != wishes_.end()) {
      std::string text;
      JsonWriter curves(text);
      write_curves(curves, run_.read_curves(row), has_succeeded(row.state), wish->second);
      json.key("curves").raw(text);
      curve_bytes_ += text.size();
    }
    const auto attempt = attempts_.find(row.id());
    if (attempt == attempts_.end() || detail_bytes_ > kDetailBytes) return;
    const std::string html = attempt_section(attempt->second, run_.history);
    json.key("details").string(html);
    detail_bytes_ += html.size();
  }

 private:
  const RunContent& run_;
  std::map<size_t, CurveWish> wishes_;  // By step.
  std::map<TaskId, Attempt> attempts_;
  size_t curve_bytes_ = 0;
  size_t detail_bytes_ = 0;
};

}  // namespace

RunData data_of(const RunContent& run, std::span<const Sweep> sweeps) {
  const bool is_written = !run.live;
  std::vector<CurveChart> charts = curve_charts(run, sweeps);
  if (is_written) charts.resize(std::min(charts.size(), kMostWrittenCharts));
  const Rows all = run.results.all_rows();
  Rows rows = by_interest(run.results, all, charts);
  const size_t started = rows.size();
  rows.resize(std::min(started, is_written ? kMostWrittenTasks : kMostLiveTasks));

  RunData data{.has_charts = !charts.empty()};
  JsonWriter json(data.json);
  json.begin_object().key("name").string(run.name).key("charts").begin_array();
  for (const CurveChart& chart : charts) write_chart(json, run.results, chart);
  write_choices(json.end_array().key("choices"), run.results, charts.empty() ? Rows() : all);
  json.key("tasks").begin_array();
  std::optional<Embedder> embedder;
  if (is_written) embedder.emplace(run, charts, rows);
  size_t listed = 0;
  for (; listed < rows.size() && (!embedder || embedder->has_room()); ++listed) {
    begin_task(json, run.results, *rows[listed]);
    if (embedder) embedder->add(json, *rows[listed]);
    if (run.live)
      json.key("version").string(std::to_string(run.live->curve_versions.at(rows[listed]->id())));
    json.end_object();
  }
  json.end_array().key("unlisted").integer(static_cast<int64_t>(started - listed));
  json.key("unread").integer(run.live ? run.live->unread : 0).end_object();
  return data;
}

}  // namespace muster::page
