#include "cli/results_shared.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/digest.h"
#include "cli/formats.h"
#include "view/results/order.h"

namespace muster::cli {
namespace {

struct Flag {
  std::string_view key;
  const char* placeholder;
  const char* help;
};

constexpr std::array<Flag, 19> kFlags = {{
    {"columns", "A,B", "Show only these columns, in this order"},
    {"sort", "A,-B", "Sort by these columns; '-' descends"},
    {"group-by", "A,B", "A row for each group, with mean, deviation, 95% interval and n"},
    {"pivot", "NAME", "A column for each value of this parameter, with means over seeds"},
    {"bold", "column|row|table|none", "With --pivot: what the bold cells are the best of"},
    {"decimals", "N", "With --pivot: round to N decimals"},
    {"best", "METRIC", "Only the best row of each step"},
    {"per", "A,B", "With --best: the best for each value of these"},
    {"metrics", "A,B", "Compare only these; 'seconds' and usage columns can be named too"},
    {"derive", "NAME=EXPR", "Add a column: 'speed=samples/seconds'"},
    {"unit", "NAME=UNIT", "Give a column a unit"},
    {"goal", "NAME=min|max", "Say which end of a column is the good one"},
    {"seeds", "A,B", "The parameters that only repeat a setting (default: by their names)"},
    {"plot", "PLOT", "'loss', 'y=loss,x=lr,by=model,log=x' or 'curve=loss,x=epoch'"},
    {"scaling", "A,B", "Plot scaling over these counts of nodes, threads or the like"},
    {"time", "EXPR", "The time whose speed-up is plotted"},
    {"stack", "A,B", "Times to stack; each may be NAME=EXPR"},
    {"phases", "A,B", "The parts of that time"},
    {"model-time", "EXPR", "The simulated time, for real-time factors"},
}};

// What a run's searches make of its tasks.
class TrialValues {
 public:
  explicit TrialValues(RunView& view) {
    const auto& rule = view.search();
    if (!rule || rule->metric.empty()) return;
    metric_ = rule->metric;
    step_ = rule->steps.back();
    for (const search::Study& study : view.studies()) {
      for (const auto& [number, setting, score] : study.trials()) {
        if (score.fate != search::Score::Fate::kScored) {
          unscored_.insert(number);
          continue;
        }
        for (const TaskId task : score.tasks) values_[task] = score.value;
      }
    }
  }

  const std::string& metric() const { return metric_; }

  void mark(const TaskRecord& task, ResultRow& row) const {
    if (task.step != step_) return;
    row.is_unscored = unscored_.contains(search::trial_number_in(task.params).value_or(-1));
    if (values_.contains(task.id)) row.trial_value = values_.at(task.id);
  }

 private:
  std::string metric_;
  std::string step_;
  std::set<int64_t> unscored_;
  std::map<TaskId, double> values_;
};

}  // namespace

void ResultFlags::add_to(Arguments& arguments, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    const Flag& flag = *std::ranges::find(kFlags, key, &Flag::key);
    arguments.repeated(fmt::format("--{}", key), flag.placeholder, values_[std::string(key)],
                       flag.help);
  }
}

void ResultFlags::add_for_charts_to(Arguments& arguments) {
  arguments.heading("Charts");
  add_to(arguments, {"plot", "seeds", "scaling", "time", "stack", "phases", "model-time"});
  arguments.flag("--weak", is_weak_, "The problem grows with the first count of --scaling");
}

ResultOptions ResultFlags::over(const RunRecord& run) const {
  ResultOptions options;
  options.add_defaults(run.results);
  for (const auto& [key, values] : values_) {
    if (!values.empty()) options.give(key, values);
  }
  if (is_weak_) options.give("weak", {"true"});
  return options;
}

void ResultLoader::load(RunView& view, RunView::Query query, const Visit& visit) {
  for (const std::string& step : view.run().steps) {
    if (std::ranges::count(results.steps, step) == 0) results.steps.push_back(step);
  }
  query.with_metrics = true;
  const bool states_goals = format_of(view.run()).states_goals;
  const TrialValues trials(view);
  results.searched_metrics = {trials.metric()};
  view.select(query, [&](const TaskView& task) {
    ResultRow& row = results.add(task);
    trials.mark(task.record, row);
    caveats.add(task);
    code_by_row_.push_back(results.shared(task.record.code));
    // A metric that lacks the goal that its name suggests comes from a run of format 1, whose
    // goals were guessed. The empty entry keeps that doubtful goal open.
    for (const MetricSpec& spec : task.kind.metrics) {
      if (!states_goals || spec.goal || !spec.logged.empty() || !known_goal(spec.name, spec.unit))
        continue;
      const size_t column = results.column_for(spec.name, ResultColumn::Source::kMetric);
      results.columns[column].goals.try_emplace(row.step);
    }
    if (!visit) return;
    if (task.record.start && !task.kind.metrics.empty())
      plans_.push_back({digest(task.dir), view.metric_plan(task.record)});
    visit(task, row);
  });
  std::ranges::sort(plans_, {}, &TaskPlan::dir);
  results.fill_logged();
  take_listed_orders(results, view.run().results);
  if (caveats.has_mixed_code()) add_code_column();
}

void ResultLoader::add_code_column() {
  results.code = results.column_for("code", ResultColumn::Source::kMuster);
  for (size_t row = 0; row < code_by_row_.size(); ++row)
    results.rows[row].set(*results.code, code_by_row_[row]);
}

std::optional<MetricReader> ResultLoader::read_series(const ResultRow& task,
                                                      size_t most_kept) const {
  const std::string dir = text_in(task[Results::kDir]);
  const auto found = std::ranges::lower_bound(plans_, digest(dir), {}, &TaskPlan::dir);
  if (found == plans_.end() || found->dir != digest(dir)) return std::nullopt;
  MetricReader reader(found->plan, dir, most_kept);
  if (has_ended(task.state)) {
    reader.finish(task.state);
  } else {
    reader.advance(SIZE_MAX);
  }
  return reader;
}

page::CurveReader ResultLoader::curve_reader() const {
  return [this](const ResultRow& task) {
    std::map<std::string, page::Curve> curves;
    const std::optional<MetricReader> reader = read_series(task, page::Curve::kMostValues);
    if (!reader) return curves;
    for (const auto& [name, series] : reader->curves()) {
      const bool has_axis = series.axis != logs::Axis::kOrder;
      curves[name] = page::bounded_curve(series.values, series.stride,
                                         has_axis ? series.xs : std::span<const double>());
      if (has_axis) curves[name].axis = series.axis == logs::Axis::kEpoch ? "epoch" : "step";
    }
    return curves;
  };
}

}  // namespace muster::cli
