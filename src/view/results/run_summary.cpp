#include "view/results/run_summary.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/strings.h"
#include "view/results/columns.h"
#include "view/results/sweep.h"

namespace muster {
namespace {

// Of all that a program logs, what it measured on held-out data says most.
int prominence_of(const ResultColumn& metric) {
  if (metric.logged.empty()) return 2;
  const std::string name = snake_case(metric.logged);
  return name.starts_with("val") || name.starts_with("eval") ? 1 : 0;
}

// Pairs of a step and a metric, in the order in which they may stand for the run.
std::vector<std::pair<size_t, size_t>> leading_metrics(const Results& tasks,
                                                       const ResultOptions& defaults) {
  Places named;
  for (const std::string& metric : tasks.searched_metrics)
    std::ranges::copy(tasks.find(metric), std::back_inserter(named));
  for (const auto& [column, descends] : sort_keys(tasks, defaults)) named.push_back(column);
  Places others = without_progress(tasks, tasks.column_order());
  std::ranges::stable_sort(others, std::greater(),
                           [&](size_t place) { return prominence_of(tasks.columns[place]); });

  std::vector<std::pair<size_t, size_t>> all;
  // Other steps may have a metric of the same name as the search's.
  const auto scored = std::ranges::find_if(
      tasks.rows, [](const ResultRow& row) { return row.trial_value.has_value(); });
  if (scored != tasks.rows.end() && !named.empty()) all.emplace_back(scored->step, named.front());
  for (const Places* metrics : {&named, &others}) {
    for (size_t step = tasks.steps.size(); step-- > 0;) {
      for (const size_t metric : *metrics) all.emplace_back(step, metric);
    }
  }
  std::erase_if(all, [&](const auto& one) {
    return tasks.columns[one.second].source != ResultColumn::Source::kMetric;
  });
  return all;
}

}  // namespace

std::optional<BestValue> best_value_of(const Results& tasks, const ResultOptions& defaults) {
  std::optional<Results> groups;
  if (!defaults.list("group-by").empty()) groups = grouped(tasks, group_keys(tasks, defaults));
  const Results& ranked = groups ? *groups : tasks;
  for (const auto& [step, metric] : leading_metrics(tasks, defaults)) {
    const ResultColumn& column = tasks.columns[metric];
    const auto goal = column.goal_in(step);
    const Places places = ranked.find(column.name);
    if (!goal || places.empty()) continue;
    const Best best = best_among(ranked, rows_of(ranked, step), places.front(), *goal);
    if (std::isfinite(best.value) && !best.rows.front()->is_stale)
      return BestValue{tasks.steps[step], column.name, column.unit_in(step), *goal, best.value};
  }
  return std::nullopt;
}

std::string_view name_of(RunSummary::Standing standing) {
  constexpr std::array<std::string_view, 6> kNames = {"running", "no runner", "done",
                                                      "failed",  "cancelled", "unreadable"};
  return kNames[static_cast<size_t>(standing)];
}

}  // namespace muster
