#include "view/results/pivot.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "view/results/columns.h"
#include "view/results/order.h"
#include "view/results/sweep.h"

namespace muster {
namespace {

using Source = ResultColumn::Source;
using Statistic = ResultColumn::Statistic;
using Bold = PivotTable::Bold;

constexpr size_t kMostPivotValues = 50;
constexpr int kMostPivotDecimals = 17;

bool is_among(size_t place, const Places& places) { return std::ranges::count(places, place) > 0; }

void add_once(Places& places, size_t place) {
  if (!is_among(place, places)) places.push_back(place);
}

bool some_row_has(const Rows& rows, size_t column) {
  return std::ranges::any_of(rows, [&](const ResultRow* row) { return row->has(column); });
}

bool is_measured(const Results& tasks, size_t place) {
  const Source source = tasks.columns[place].source;
  return place == Results::kSeconds || source == Source::kMetric || source == Source::kUsage;
}

std::vector<std::string> names_of(const Results& results, const Places& places) {
  std::vector<std::string> names;
  for (const size_t place : places) names.push_back(results.columns[place].name);
  return names;
}

Bold bold_in(const ResultOptions& options, Bold usual) {
  constexpr std::array<std::string_view, 4> kChoices = {"column", "row", "table", "none"};
  const auto text = options.last("bold");
  if (!text) return usual;
  const auto* found = std::ranges::find(kChoices, *text);
  if (found == kChoices.end())
    throw UsageError(fmt::format("--bold cannot be '{}'", *text),
                     "write column, row, table or none");
  return static_cast<Bold>(found - kChoices.begin());
}

std::optional<int> decimals_in(const ResultOptions& options) {
  const auto text = options.last("decimals");
  if (!text) return std::nullopt;
  const int64_t count = parse_integer(*text).value_or(-1);
  if (count < 0 || count > kMostPivotDecimals) {
    throw UsageError(fmt::format("--decimals cannot be '{}'", *text),
                     fmt::format("give a whole number from 0 to {}", kMostPivotDecimals));
  }
  return static_cast<int>(count);
}

std::optional<size_t> pivot_column(const Results& tasks, const ResultOptions& options) {
  const Places places = listed_columns(tasks, options, "pivot");
  if (places.empty()) return std::nullopt;
  if (places.size() > 1) {
    throw UsageError("--pivot takes one parameter",
                     fmt::format("choose one of {}, or combine them with --derive",
                                 some_of(names_of(tasks, places))));
  }
  if (tasks.columns[places.front()].source != Source::kParam) {
    throw UsageError(fmt::format("--pivot takes a parameter, and '{}' is none",
                                 tasks.columns[places.front()].name),
                     "--columns chooses the metrics that fill the cells");
  }
  return places.front();
}

// The parameters that make a step's tasks different settings, the campaign's own axes first.
Places differing_params(const Results& tasks, const Sweep& sweep) {
  Places differing = sweep.axes;
  Places of_setting = sweep.axes;
  if (sweep.side) of_setting.push_back(*sweep.side);
  for (size_t place = 0; place < tasks.columns.size(); ++place) {
    const ResultColumn& column = tasks.columns[place];
    if (column.source != Source::kParam || place == sweep.side || is_among(place, sweep.seeds) ||
        column.name.starts_with("jube_") || determine(sweep.rows, {}, place)) {
      continue;
    }
    // A constant or a derived parameter differs between runs, unless it only follows a seed.
    if (column.role != Param::Role::kDerived ||
        (sweep.side && determine(sweep.rows, of_setting, place)))
      add_once(differing, place);
  }
  return differing;
}

// The cells of which one is to be the best.
std::vector<Rows> rivals_in(const PivotTable& table) {
  std::map<size_t, Rows> rivals;
  for (size_t line = 0; line < table.lines.size() && table.bold != Bold::kNone; ++line) {
    for (size_t value = 0; value < table.values.size(); ++value) {
      if (const ResultRow* cell = table.lines[line].cells[value])
        rivals[table.bold == Bold::kColumn ? value
               : table.bold == Bold::kRow  ? line
                                           : 0]
            .push_back(cell);
    }
  }
  std::vector<Rows> all;
  all.reserve(rivals.size());
  for (const auto& [place, cells] : rivals) all.push_back(candidates(cells));
  return all;
}

// Cells that read the same are equally good, and none is the best unless some cell is worse.
void find_best_cells(const PivotTable& table, PivotTable::Subject& subject, Goal goal) {
  for (const Rows& rivals : rivals_in(table)) {
    std::map<double, Rows> by_shown;
    for (const ResultRow* cell : rivals) {
      const double mean = number_in((*cell)[subject.column]).value_or(NAN);
      if (!std::isnan(mean))
        by_shown[parse_number(table.format(subject, mean)).value_or(mean)].push_back(cell);
    }
    if (by_shown.size() < 2) continue;
    const Rows& best = goal == Goal::kMin ? by_shown.begin()->second : by_shown.rbegin()->second;
    subject.best.insert(best.begin(), best.end());
  }
}

class PivotMaker {
 public:
  PivotMaker(const Results& tasks, const ResultOptions& options, const Sweep& sweep, size_t pivot)
      : tasks_(tasks),
        options_(options),
        sweep_(sweep),
        pivot_(pivot),
        differing_(differing_params(tasks, sweep)),
        best_(best_column(tasks, options)),
        per_(listed_columns(tasks, options, "per")),
        named_(listed_columns(tasks, options, "columns")) {}

  PivotTable make(const Places& metrics) && {
    choose_keys();
    Results own{tasks_.steps, tasks_.columns};
    own.code = tasks_.code;
    for (const ResultRow* row : sweep_.rows) own.rows.push_back(*row);
    table_.groups = std::make_unique<Results>(grouped(own, with_pivot(keys_)));
    table_.step = sweep_.step;
    table_.pivot = in_groups(pivot_);
    for (const size_t key : keys_) {
      if (!best_ || is_among(key, per_)) table_.keys.push_back(in_groups(key));
    }
    lay_out();
    sort();
    const bool compares_columns = table_.lines.size() == 1 || pivot_ == sweep_.side;
    table_.bold = bold_in(options_, compares_columns ? Bold::kRow : Bold::kColumn);
    table_.decimals = decimals_in(options_);
    for (const size_t metric : metrics) add_metric(in_groups(metric));
    for (const size_t key : keys_) {
      if (best_ && !is_among(key, per_) && (named_.empty() || is_among(key, named_)))
        table_.subjects.push_back({in_groups(key)});
    }
    name_what_cells_hold();
    return std::move(table_);
  }

  // The parameters that have no place in the table, since each column has one value of them.
  Places tied_to_pivot() const {
    const std::string& name = tasks_.columns[pivot_].name;
    const std::string map = name.substr(0, name.rfind('.')) + ".";
    Places tied = differing_;
    std::erase_if(tied, [&](size_t place) {
      const bool is_field = name.ends_with(".name") && tasks_.columns[place].name.starts_with(map);
      return place == pivot_ || is_field || !follows_pivot(place);
    });
    return tied;
  }

 private:
  bool follows_pivot(size_t place) const { return determine(sweep_.rows, {pivot_}, place); }

  Places with_pivot(Places places) const {
    places.push_back(pivot_);
    return places;
  }

  // The place of a key of the tasks, or of a metric's mean.
  size_t in_groups(size_t place) const {
    return table_.groups->find(tasks_.columns[place].name).front();
  }

  void choose_keys() {
    const Places given = listed_columns(tasks_, options_, "group-by");
    keys_ = group_keys(tasks_, options_);
    if (given.empty()) {
      const Places settings = telling_apart(sweep_.rows, with_pivot(sweep_.axes), differing_);
      for (const size_t place : sweep_.axes) add_once(keys_, place);
      for (const size_t place : settings) add_once(keys_, place);
    }
    std::erase_if(keys_, [&](size_t key) { return !is_among(key, given) && follows_pivot(key); });
    for (const size_t place : per_) add_once(keys_, place);
    for (const size_t place : named_) {
      if (is_measured(tasks_, place) || place == pivot_ || is_among(place, keys_)) continue;
      const std::string& name = tasks_.columns[place].name;
      if (determine(sweep_.rows, best_ ? with_pivot(keys_) : keys_, place)) {
        keys_.push_back(place);
      } else if (options_.is_given("columns", name)) {
        throw UsageError(fmt::format("'{}' differs within a row of the pivot", name),
                         "add it to --group-by, or leave it out of --columns");
      }
    }
    std::erase_if(keys_,
                  [&](size_t key) { return key == pivot_ || !some_row_has(sweep_.rows, key); });
  }

  void lay_out() {
    const Results& groups = *table_.groups;
    const Rows all = rows_of(groups, table_.step);
    const std::vector<Rows> columns =
        group_rows(in_order(groups, all, {table_.pivot}), {table_.pivot});
    if (columns.size() > kMostPivotValues) {
      throw UsageError(fmt::format("'{}' has {} values, and a pivot has at most {} columns",
                                   tasks_.columns[pivot_].name, with_commas(std::ssize(columns)),
                                   kMostPivotValues),
                       "choose some with --where, or give it the rows with --group-by");
    }
    std::map<const ResultRow*, size_t> column_of;
    for (const Rows& column : columns) {
      for (const ResultRow* group : column) column_of[group] = table_.values.size();
      table_.values.push_back(column.front());
    }
    for (const Rows& row : group_rows(in_order(groups, all, table_.keys), table_.keys)) {
      Rows cells(columns.size());
      for (const Rows& rivals : group_rows(row, {table_.pivot}))
        cells[column_of[rivals.front()]] = best_ ? best_of(rivals) : rivals.front();
      table_.lines.push_back({row.front(), std::move(cells)});
    }
  }

  const ResultRow* best_of(const Rows& rivals) const {
    const size_t mean = in_groups(best_.value_or(0));
    const Goal goal = table_.groups->columns[mean].require_goal_in(table_.step, "--best");
    const Rows best = best_among(*table_.groups, rivals, mean, goal).rows;
    return best.empty() ? nullptr : best.front();
  }

  // The pivot orders the columns. By any other key, a line stands where its first cell would.
  void sort() {
    const auto keys = sort_keys(*table_.groups, options_.as_defaults());
    for (auto key = keys.rbegin(); key != keys.rend(); ++key) {
      const size_t column = key->first;
      const auto before = [&](const ResultRow* a, const ResultRow* b) {
        return a != nullptr &&
               (b == nullptr || comes_before((*a)[column], (*b)[column], key->second));
      };
      if (column == table_.pivot) {
        sort_columns(before);
        continue;
      }
      std::ranges::stable_sort(table_.lines, before, [&](const PivotTable::Line& line) {
        return is_among(column, table_.keys) ? line.label : std::ranges::min(line.cells, before);
      });
    }
  }

  void sort_columns(const auto& before) {
    const Rows unsorted = table_.values;
    std::ranges::stable_sort(table_.values, before);
    for (PivotTable::Line& line : table_.lines) {
      Rows cells;
      for (const ResultRow* value : table_.values)
        cells.push_back(line.cells[std::ranges::find(unsorted, value) - unsorted.begin()]);
      line.cells = std::move(cells);
    }
  }

  void add_metric(size_t mean) {
    PivotTable::Subject subject{mean};
    for (const PivotTable::Line& line : table_.lines) {
      for (const ResultRow* cell : line.cells) {
        if (cell == nullptr) continue;
        subject.numbers.add(number_in((*cell)[mean]).value_or(NAN));
        subject.numbers.add_spread(number_in((*cell)[mean + 1]).value_or(NAN));
      }
    }
    if (const auto goal = table_.groups->columns[mean].goal_in(table_.step))
      find_best_cells(table_, subject, *goal);
    table_.subjects.push_back(std::move(subject));
  }

  void name_what_cells_hold() {
    const Places cell = with_pivot(keys_);
    Places repeats = sweep_.seeds;
    if (sweep_.side) add_once(repeats, *sweep_.side);
    std::erase_if(repeats, [&](size_t place) { return determine(sweep_.rows, cell, place); });
    table_.seeds = names_of(tasks_, repeats);
    table_.averaged = names_of(tasks_, telling_apart(sweep_.rows, cell, differing_));
  }

  const Results& tasks_;
  const ResultOptions& options_;
  const Sweep& sweep_;
  size_t pivot_;
  Places differing_;
  std::optional<size_t> best_;
  Places per_;
  Places named_;  // By --columns.
  Places keys_;   // With the pivot, they make a group.
  PivotTable table_;
};

// Those that --columns names, or else every metric, or else the seconds.
Places metrics_to_pivot(const Results& tasks, const ResultOptions& options) {
  Places metrics = listed_columns(tasks, options, "columns");
  std::erase_if(metrics, [&](size_t place) { return !is_measured(tasks, place); });
  if (!metrics.empty()) return metrics;
  metrics = without_progress(tasks, tasks.column_order());
  std::erase_if(metrics, [&](size_t place) {
    return tasks.columns[place].source != Source::kMetric || is_placeholder(tasks, place);
  });
  return metrics.empty() ? Places{Results::kSeconds} : metrics;
}

}  // namespace

std::string PivotTable::format(const Subject& subject, double number) const {
  return decimals && std::isfinite(number) ? fmt::format("{:.{}f}", number, *decimals)
                                           : subject.numbers.format(number);
}

std::optional<Pivot> pivot_of(const Results& tasks, const ResultOptions& options) {
  const auto column = pivot_column(tasks, options);
  if (!column) return std::nullopt;
  const std::string& name = tasks.columns[*column].name;
  sort_keys(tasks, options);  // Finds mistakes, which a step that lacks the column must not.
  const auto best = best_column(tasks, options);
  if (best && !is_measured(tasks, *best))
    throw UsageError("with --pivot, --best takes a metric", "for example: --best loss --per model");
  for (const char* key : {"group-by", "per"}) {
    for (const size_t place : listed_columns(tasks, options, key)) {
      if (!is_measured(tasks, place)) continue;
      throw UsageError(fmt::format("with --pivot, --{} takes parameters, and '{}' is measured", key,
                                   tasks.columns[place].name),
                       "--columns chooses the metrics that fill the cells");
    }
  }

  Pivot pivot;
  const Places wanted = metrics_to_pivot(tasks, options);
  for (const Sweep& sweep : sweeps_of(tasks, options)) {
    Places metrics = wanted;
    std::erase_if(metrics, [&](size_t place) { return !some_row_has(sweep.rows, place); });
    if (metrics.empty() || (best && !some_row_has(sweep.rows, *best))) continue;
    if (!some_row_has(sweep.rows, *column)) {
      pivot.notes.push_back(fmt::format("the step '{}' is left out, since it has no '{}'",
                                        tasks.steps[sweep.step], name));
      continue;
    }
    PivotMaker maker(tasks, options, sweep, *column);
    if (const Places tied = maker.tied_to_pivot(); !tied.empty()) {
      const std::string note = fmt::format("the columns differ in {} as well as in {}",
                                           some_of(names_of(tasks, tied)), name);
      if (std::ranges::count(pivot.notes, note) == 0) pivot.notes.push_back(note);
    }
    pivot.tables.push_back(std::move(maker).make(metrics));
  }
  if (!pivot.tables.empty()) return pivot;
  if (!options.is_given("pivot", options.list("pivot").front())) return std::nullopt;
  throw UsageError(
      fmt::format("no selected step has '{}' together with {}{}", name,
                  some_of(names_of(tasks, wanted)),
                  best ? fmt::format(" and {}, for --best", tasks.columns[*best].name) : ""),
      "a table is made of one step's tasks; 'muster results' shows what each step has");
}

}  // namespace muster
