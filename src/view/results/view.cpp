#include "view/results/view.h"

#include <algorithm>

#include "base/errors.h"
#include "view/results/columns.h"
#include "view/results/groups.h"

namespace muster {
namespace {

using Source = ResultColumn::Source;
using Statistic = ResultColumn::Statistic;

constexpr ptrdiff_t kFewParams = 4;
constexpr ptrdiff_t kManyParams = 12;

bool varies(const Results& results, size_t column) {
  const std::string* first = nullptr;
  for (const ResultRow& row : results.rows) {
    const auto* text = std::get_if<std::string>(&row[column]);
    if (text != nullptr && first != nullptr && *text != *first) return true;
    if (text != nullptr) first = text;
  }
  return false;
}

// Lightning logs this for TensorBoard's sake, unless the program gives it a value.
bool is_placeholder(const Results& results, size_t column) {
  return results.columns[column].logged == "hp_metric" &&
         std::ranges::all_of(results.rows, [&](const ResultRow& row) {
           return number_in(row[column]).value_or(-1) == -1;
         });
}

bool is_grouped(const Results& results) {
  return results.columns.back().statistic != Statistic::kNone;
}

void sort(Results& results, const ResultOptions& options) {
  std::vector<std::pair<size_t, bool>> keys;
  for (const std::string& key : options.list("sort")) {
    const bool descends = key.starts_with('-');
    const std::string name = key.substr(descends ? 1 : 0);
    const Places places = results.look_up(name, "sort", options.is_given("sort", key));
    if (!places.empty()) keys.emplace_back(places.front(), descends);
  }
  results.sort(keys);
}

void narrow_to_best(Results& results, const ResultOptions& options) {
  const Places best = listed_columns(results, options, "best");
  if (options.list("best").size() > 1) {
    throw UsageError("--best takes one column", "--derive can combine several into one");
  }
  if (options.has("per") && !options.has("best")) {
    throw UsageError("--per goes with --best", "for example: --best loss --per model");
  }
  if (!best.empty()) keep_best(results, best.front(), listed_columns(results, options, "per"));
}

}  // namespace

ResultView view_of(Results results, const ResultOptions& options) {
  if (!options.list("group-by").empty()) {
    results = grouped(results, listed_columns(results, options, "group-by"));
  }
  Places chosen = listed_columns(results, options, "columns");
  sort(results, options);
  narrow_to_best(results, options);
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
  return {std::move(results), std::move(chosen)};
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
    if (column.statistic == Statistic::kCount) return false;
    if (column.source == Source::kUsage) return !with_usage;
    if (is_placeholder(results, place)) return true;
    if (column.source != Source::kParam) {
      return place == Results::kStep || place == Results::kStale || place == Results::kDir;
    }
    if (is_grouped(results) || !column.inputs.empty() || params <= kFewParams) return false;
    if (params > kManyParams && column.role == Param::Role::kDerived) return true;
    return results.rows.size() > 1 && !varies(results, place);
  });
  return order;
}

}  // namespace muster
