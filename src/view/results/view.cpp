#include "view/results/view.h"

#include <algorithm>

#include "base/errors.h"
#include "view/results/columns.h"
#include "view/results/groups.h"
#include "view/results/order.h"
#include "view/results/sweep.h"

namespace muster {
namespace {

using Source = ResultColumn::Source;
using Statistic = ResultColumn::Statistic;

constexpr ptrdiff_t kFewParams = 4;
constexpr ptrdiff_t kManyParams = 12;

bool varies(const Results& results, size_t column) {
  const std::string* first = nullptr;
  for (const ResultRow& row : results.rows) {
    const auto* text = text_if_any(row[column]);
    if (text != nullptr && first != nullptr && *text != *first) return true;
    if (text != nullptr) first = text;
  }
  return false;
}

// Whether the parameter has one value in each of several runs.
bool is_of_run(const Results& results, size_t column) {
  const auto run = results.run_column();
  for (size_t step = 0; run && step < results.steps.size(); ++step) {
    if (!determine(rows_of(results, step), {*run}, column)) return false;
  }
  return run.has_value();
}

bool is_grouped(const Results& results) {
  return results.columns.back().statistic != Statistic::kNone;
}

ResultView arranged(Results results, const ResultOptions& options) {
  Places chosen = listed_columns(results, options, "columns");
  results.sort(sort_keys(results, options));
  if (const auto best = best_column(results, options))
    keep_best(results, *best, listed_columns(results, options, "per"));
  const auto run = results.run_column();
  if (run && !chosen.empty() && std::ranges::count(chosen, *run) == 0)
    chosen.insert(chosen.begin(), *run);
  if (is_grouped(results) && !chosen.empty()) {
    // A mean must not be shown without the counts of its tasks.
    Places counts;
    for (const size_t place : results.column_order()) {
      if (results.columns[place].statistic == Statistic::kCount &&
          std::ranges::count(chosen, place) == 0) {
        counts.push_back(place);
      }
    }
    const auto is_statistic = [&](size_t place) { return !results.columns[place].subject.empty(); };
    chosen.insert(std::ranges::find_if(chosen, is_statistic), counts.begin(), counts.end());
  }
  return {std::move(results), std::move(chosen), options.has("best")};
}

}  // namespace

ResultView view_of(Results results, const ResultOptions& options) {
  if (!options.list("group-by").empty()) return view_of_groups(results, options);
  if (!is_grouped(results)) put_in_order(results);
  return arranged(std::move(results), options);
}

ResultView view_of_groups(const Results& tasks, const ResultOptions& options) {
  return arranged(grouped(tasks, group_keys(tasks, options)), options);
}

Places ResultView::columns_for_programs() const {
  return chosen.empty() ? results.column_order() : chosen;
}

// With few parameters or one row, even the constant ones help to tell which tasks these are.
Places ResultView::columns_for_people(bool with_usage) const {
  Places order = columns_for_programs();
  if (!chosen.empty()) {
    const auto is_done = [](const ResultRow& row) { return row.has_finished() && !row.is_stale; };
    if (!is_grouped(results) && !std::ranges::all_of(results.rows, is_done) &&
        std::ranges::count(order, Results::kState) == 0) {
      order.push_back(Results::kState);
    }
    if (results.code && std::ranges::count(order, *results.code) == 0)
      order.push_back(*results.code);
    return order;
  }
  const auto params = std::ranges::count_if(
      order, [&](size_t place) { return results.columns[place].source == Source::kParam; });
  std::erase_if(order, [&](size_t place) {
    const ResultColumn& column = results.columns[place];
    if (column.statistic == Statistic::kCount || place == results.run_column()) return false;
    if (column.source == Source::kUsage) return !with_usage;
    if (is_placeholder(results, place)) return true;
    if (column.source != Source::kParam) {
      return place == Results::kStep || place == Results::kStale || place == Results::kDir;
    }
    if (is_grouped(results) || !column.inputs.empty() || params <= kFewParams) return false;
    if (params > kManyParams && column.role == Param::Role::kDerived && !is_of_run(results, place))
      return true;
    if (is_of_best && (column.role == Param::Role::kVaried || column.name == kTrialParam))
      return false;
    return results.rows.size() > 1 && !varies(results, place);
  });
  return order;
}

}  // namespace muster
