#include "view/results/several_runs.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/digest.h"
#include "base/errors.h"
#include "base/strings.h"
#include "view/results/sweep.h"

namespace muster {
namespace {

using Source = ResultColumn::Source;

std::string last_parts_of(const std::string& path, size_t count) {
  const std::vector<std::string_view> parts = split(path, '/');
  return join({parts.end() - static_cast<ptrdiff_t>(std::min(count, parts.size())), parts.end()},
              "/");
}

// What each run says of a column's unit or goal.
class Statements {
 public:
  void add(const std::string& value, const std::string& run) {
    if (std::ranges::count(values_, value) == 0) values_.push_back(value);
    parts_.push_back(fmt::format("{} in {}", value, run));
  }

  bool differ() const { return values_.size() > 1; }
  std::string either() const { return join(values_, " or "); }
  std::string listed() const { return join(parts_, ", "); }

 private:
  std::vector<std::string> values_;
  std::vector<std::string> parts_;
};

class RunJoiner {
 public:
  // Parameters come first, since a metric gives way to another run's parameter of its name.
  explicit RunJoiner(const std::vector<NamedResults>& runs)
      : run_column_(all_.column_for(kSideColumn, Source::kParam)) {
    for (const NamedResults& run : runs) {
      all_.columns[run_column_].listed.push_back(digest(run.name));
      for (const ResultColumn& column : run.results.columns) {
        if (column.source == Source::kParam) all_.column_for(column.name, Source::kParam);
      }
    }
  }

  void add(NamedResults run) {
    Results& own = run.results;
    Places steps;
    for (const std::string& step : own.steps) {
      steps.push_back(std::ranges::find(all_.steps, step) - all_.steps.begin());
      if (steps.back() == all_.steps.size()) all_.steps.push_back(step);
    }
    Places places;
    for (size_t place = 0; place < own.columns.size(); ++place)
      places.push_back(place <= Results::kDir ? place : place_for(own.columns[place]));
    for (size_t place = 0; place < own.columns.size(); ++place) describe(run, place, places, steps);
    if (own.code) all_.code = places[*own.code];
    for (const auto& [step, params] : own.identities) {
      Places& identity = all_.identities[steps[step]];
      for (const size_t param : params) {
        if (std::ranges::count(identity, places[param]) == 0) identity.push_back(places[param]);
      }
    }
    const SharedText name(run.name);
    for (ResultRow& row : own.rows) {
      ResultCells values;
      for (size_t place = 0; place < row.values.end(); ++place) {
        if (row.has(place)) values.set(places[place], row[place]);
      }
      values.set(run_column_, name);
      values.settle();
      row.values = std::move(values);
      row.step = steps[row.step];
      row.run = all_.searched_metrics.size();
      all_.rows.push_back(std::move(row));
    }
    all_.searched_metrics.push_back(own.searched_metrics.empty() ? ""
                                                                 : own.searched_metrics.front());
  }

  Results finish() && {
    for (const auto& [where, units] : units_) {
      ResultColumn& column = all_.columns[where.first];
      column.units[where.second] = units.either();
      if (units.differ()) column.mixed_units[where.second] = units.listed();
    }
    for (const auto& [where, goals] : goals_) {
      if (goals.differ()) all_.columns[where.first].mixed_goals[where.second] = goals.listed();
    }
    return std::move(all_);
  }

 private:
  using Where = std::pair<size_t, size_t>;  // A column and a step.

  size_t place_for(const ResultColumn& column) {
    if (!column.logged.empty()) return all_.column_for_logged(column.logged);
    if (column.source == Source::kMuster || column.source == Source::kUsage)
      return all_.column_for(replace_all(column.name, "muster.", ""), column.source);
    const size_t place = all_.column_for(column.name, column.source);
    return all_.columns[place].source == column.source ? place
                                                       : all_.column_for_logged(column.name);
  }

  void describe(const NamedResults& run, size_t place, const Places& places, const Places& steps) {
    const ResultColumn& own = run.results.columns[place];
    ResultColumn& column = all_.columns[places[place]];
    if (column.role != Param::Role::kVaried && own.role != Param::Role::kDerived)
      column.role = own.role;
    column.listed.insert(column.listed.end(), own.listed.begin(), own.listed.end());
    for (const size_t input : own.inputs) column.inputs.push_back(places[input]);

    std::set<size_t> steps_with_it;
    for (const ResultRow& row : run.results.rows) {
      if (row.has(place)) steps_with_it.insert(row.step);
    }
    for (const size_t step : steps_with_it) {
      const Where where(places[place], steps[step]);
      if (own.units.contains(step)) units_[where].add(own.unit_in(step), run.name);
      if (const auto goal = own.goal_in(step)) {
        goals_[where].add(std::string(name_of(*goal)), run.name);
        column.goals[steps[step]] = goal;
      } else if (own.goals.contains(step)) {
        column.goals.try_emplace(steps[step]);
      }
    }
  }

  Results all_;
  size_t run_column_;
  std::map<Where, Statements> units_;
  std::map<Where, Statements> goals_;
};

}  // namespace

std::vector<std::string> run_names(const std::vector<std::string>& paths) {
  std::vector<std::string> names;
  for (const std::string& path : paths) {
    size_t count = 1;
    const auto ends_alike = [&](const std::string& other) {
      return other != path && last_parts_of(other, count) == last_parts_of(path, count);
    };
    while (std::ranges::any_of(paths, ends_alike)) ++count;
    names.push_back(last_parts_of(path, count));
  }
  return names;
}

Results with_run_name(NamedResults run) {
  const size_t place = run.results.column_for(kSideColumn, Source::kParam);
  run.results.columns[place].is_hidden = true;
  const SharedText name(run.name);
  for (ResultRow& row : run.results.rows) row.set(place, name);
  return std::move(run.results);
}

Results joined(std::vector<NamedResults> runs) {
  RunJoiner joiner(runs);
  for (NamedResults& run : runs) joiner.add(std::move(run));
  return std::move(joiner).finish();
}

std::vector<std::string> disagreements(const Results& results) {
  std::set<std::string> sentences;
  for (const ResultColumn& column : results.columns) {
    for (const auto& [step, units] : column.mixed_units)
      sentences.insert(
          fmt::format("the unit of '{}' is {}; nothing is converted", column.name, units));
    for (const auto& [step, goals] : column.mixed_goals) {
      if (!column.mixed_units.contains(step))
        sentences.insert(
            fmt::format("the goal of '{}' is {}, so none is the best", column.name, goals));
    }
  }
  return {sentences.begin(), sentences.end()};
}

void require_same_units(const Results& results) {
  for (const ResultColumn& column : results.columns) {
    if (column.mixed_units.empty()) continue;
    throw UsageError(fmt::format("the runs cannot be merged, since the unit of '{}' is {}",
                                 column.name, column.mixed_units.begin()->second),
                     fmt::format("if those are the same, add --unit {}=UNIT", column.name));
  }
}

std::vector<std::string> repeated_seeds(const Results& results, const ResultOptions& options) {
  std::vector<std::string> sentences;
  for (const Sweep& sweep : sweeps_of(results, options)) {
    if (!sweep.side || sweep.seeds.empty()) continue;
    Places params = sweep.seeds;
    for (size_t place = 0; place < results.columns.size(); ++place) {
      const ResultColumn& column = results.columns[place];
      if (column.source == Source::kParam && column.role != Param::Role::kDerived &&
          place != sweep.side)
        params.push_back(place);
    }
    int64_t again = 0;
    for (const Rows& alike : group_rows(sweep.rows, params)) {
      const auto runs = std::ssize(group_rows(counted(alike), {*sweep.side}));
      if (runs > 1) again += runs - 1;
    }
    if (again == 0) continue;
    sentences.push_back(fmt::format(
        "in '{}', {} the setting and the {} of a task in another run, and a mean counts both",
        results.steps[sweep.step], count_of(again, "task has", "tasks have"),
        results.columns[sweep.seeds.front()].name));
  }
  return sentences;
}

std::vector<std::string> shared_defaults(const std::vector<std::vector<std::string>>& defaults) {
  std::vector<std::string> shared;
  for (const char* key : {"columns", "sort", "group-by", "pivot", "bold", "decimals", "seeds"}) {
    std::set<std::vector<std::string>> settings;
    for (std::vector<std::string> own : defaults) {
      std::erase_if(own, [&](const std::string& entry) {
        return !entry.starts_with(fmt::format("{}=", key));
      });
      settings.insert(std::move(own));
    }
    if (settings.size() == 1)
      shared.insert(shared.end(), settings.begin()->begin(), settings.begin()->end());
  }
  return shared;
}

}  // namespace muster
