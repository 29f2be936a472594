#include "view/results/sweep.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/strings.h"
#include "search/trials/seeds.h"
#include "view/results/columns.h"

namespace muster {
namespace {

using Source = ResultColumn::Source;

bool is_seed(const Results& results, const Rows& rows, size_t place) {
  std::set<std::string> values;
  for (const ResultRow* row : rows) values.insert(text_in((*row)[place]));
  return search::is_seed(results.columns[place].name, {values.begin(), values.end()});
}

bool is_swept(const Rows& rows, size_t column) {
  const std::string first = text_in((*rows.front())[column]);
  return std::ranges::any_of(
      rows, [&](const ResultRow* row) { return text_in((*row)[column]) != first; });
}

Sweep sweep_of(const Results& results, Rows rows, const std::optional<Places>& seeds) {
  Sweep sweep{rows.front()->step, std::move(rows)};
  Places quiet;  // Parameters outside the label, such as a named map's other fields.
  for (size_t place = 0; place < results.columns.size(); ++place) {
    const ResultColumn& column = results.columns[place];
    const auto has_value = [&](const ResultRow* row) {
      return std::holds_alternative<double>((*row)[place]);
    };
    if (column.is_hidden) continue;
    if (column.source == Source::kMetric && std::ranges::any_of(sweep.rows, has_value)) {
      sweep.metrics.push_back(place);
    }
    if (column.name == kSideColumn) sweep.side = place;
    if (column.source != Source::kParam || !is_swept(sweep.rows, place)) continue;
    if (seeds ? std::ranges::count(*seeds, place) > 0 : is_seed(results, sweep.rows, place)) {
      sweep.seeds.push_back(place);
    } else if (column.role != Param::Role::kDerived && !column.name.starts_with("jube_wp_")) {
      (column.role == Param::Role::kVaried ? sweep.axes : quiet).push_back(place);
    }
  }
  Places known = sweep.axes;
  known.insert(known.end(), sweep.seeds.begin(), sweep.seeds.end());
  if (sweep.side) known.push_back(*sweep.side);
  for (const size_t place : telling_apart(sweep.rows, known, quiet)) sweep.axes.push_back(place);
  return sweep;
}

}  // namespace

std::vector<Sweep> sweeps_of(const Results& results, const ResultOptions& options) {
  std::optional<Places> seeds;
  if (options.has("seeds")) seeds = listed_columns(results, options, "seeds");
  std::vector<Sweep> sweeps;
  for (size_t step = 0; step < results.steps.size(); ++step) {
    Rows rows = rows_of(results, step);
    if (!rows.empty()) sweeps.push_back(sweep_of(results, std::move(rows), seeds));
  }
  return sweeps;
}

bool any_has_metrics(std::span<const Sweep> sweeps) {
  return std::ranges::any_of(sweeps, [](const Sweep& sweep) { return !sweep.metrics.empty(); });
}

bool determine(const Rows& rows, Places columns, size_t other) {
  return telling_apart(rows, std::move(columns), {other}).empty();
}

Places telling_apart(const Rows& rows, Places fixed, const Places& columns) {
  Places telling;
  size_t groups = columns.empty() ? 0 : group_rows(rows, fixed).size();
  for (const size_t column : columns) {
    if (groups == rows.size()) break;
    fixed.push_back(column);
    const size_t before = std::exchange(groups, group_rows(rows, fixed).size());
    groups > before ? telling.push_back(column) : fixed.pop_back();
  }
  return telling;
}

bool counts_progress(const ResultColumn& column) {
  static const std::set<std::string_view> names = {"epoch",       "epochs",   "episode",
                                                   "global_step", "iter",     "iteration",
                                                   "steps",       "timestep", "update"};
  const std::string name = to_lower(column.logged.empty() ? column.name : column.logged);
  // Loggers put a counter under a heading: "train/epoch", "trainer/global_step".
  return names.contains(name.substr(name.rfind('/') + 1)) ||
         (name == "step" && !column.logged.empty());
}

Places without_progress(const Results& results, Places metrics) {
  std::erase_if(metrics, [&](size_t place) { return counts_progress(results.columns[place]); });
  return metrics;
}

bool is_placeholder(const Results& results, size_t column) {
  return results.columns[column].logged == "hp_metric" &&
         std::ranges::all_of(results.rows, [&](const ResultRow& row) {
           return number_in(row[column]).value_or(-1) == -1;
         });
}

}  // namespace muster
