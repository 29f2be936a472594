#include "view/results/groups.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include <fmt/core.h>

#include "base/strings.h"
#include "view/results/order.h"

namespace muster {
namespace {

using Source = ResultColumn::Source;
using Statistic = ResultColumn::Statistic;

class Grouper {
 public:
  Grouper(const Results& tasks, const Rows& rows, const Places& keys)
      : tasks_(tasks), rows_(rows), keys_(keys) {
    groups_.steps = tasks.steps;
    for (const size_t key : keys) {
      key_places_.push_back(key <= Results::kDir ? key : groups_.columns.size());
      if (key > Results::kDir) groups_.columns.emplace_back(tasks.columns[key]).is_hidden = false;
    }
    if (tasks.code && std::ranges::count(keys, *tasks.code) == 0)
      groups_.code = groups_.column_for("code", Source::kMuster);
    std::vector<const char*> names = {"n", "failed", "missing", "stale"};
    if (std::ranges::any_of(rows, &ResultRow::is_pruned)) names.push_back("pruned");
    for (const char* name : names) {
      counts_.push_back(groups_.column_for(name, Source::kMuster));
      groups_.columns[counts_.back()].statistic = Statistic::kCount;
    }
    for (const size_t place : tasks.column_order(rows)) {
      const Source source = tasks.columns[place].source;
      const bool is_measured =
          place == Results::kSeconds || source == Source::kMetric || source == Source::kUsage;
      if (is_measured && std::ranges::count(keys, place) == 0) add_statistics(place);
    }
  }

  Results make() && {
    std::vector<Rows> by_step(tasks_.steps.size());
    for (const ResultRow* row : rows_) by_step[row->step].push_back(row);
    for (Rows& rows : by_step) {
      for (const Rows& group : group_rows(in_order(tasks_, std::move(rows), keys_), keys_))
        add_row(group);
    }
    return std::move(groups_);
  }

 private:
  void add_statistics(size_t place) {
    constexpr std::array<std::pair<Statistic, std::string_view>, 4> kSuffixes = {
        {{Statistic::kMean, "_mean"},
         {Statistic::kDeviation, "_std"},
         {Statistic::kMargin, "_ci95"},
         {Statistic::kValues, "_n"}}};
    measured_.emplace_back(place, groups_.columns.size());
    for (const auto& [statistic, suffix] : kSuffixes) {
      ResultColumn& column = groups_.columns.emplace_back(tasks_.columns[place]);
      column.statistic = statistic;
      column.subject = column.name;
      column.name += suffix;
    }
  }

  void add_row(const Rows& group) {
    const ResultRow& first = *group.front();
    ResultRow& row = groups_.rows.emplace_back(ResultRow{first.step, State::kFailed});
    row.set(Results::kStep, first[Results::kStep]);
    const Rows used = counted(group);
    if (!used.empty()) row.state = State::kDone;
    row.is_stale = !used.empty() && used.front()->is_stale;
    row.is_unscored = std::ranges::all_of(group, &ResultRow::is_unscored);
    const auto is_missing = [](const ResultRow* task) {
      return !has_succeeded(task->state) && task->state != State::kFailed && !task->is_pruned;
    };
    const std::array counts = {std::ssize(used),
                               std::ranges::count(group, State::kFailed, &ResultRow::state),
                               std::ranges::count_if(group, is_missing),
                               std::ranges::count_if(group, &ResultRow::is_stale),
                               std::ranges::count_if(group, &ResultRow::is_pruned)};
    for (size_t i = 0; i < counts_.size(); ++i) row.set(counts_[i], static_cast<double>(counts[i]));
    if (groups_.code) row.set(*groups_.code, join(codes_of(tasks_, used), kBetweenCodes));
    for (size_t i = 0; i < keys_.size(); ++i) row.set(key_places_[i], first[keys_[i]]);

    for (const auto& [from, to] : measured_) {
      const auto has_it = [column = from](const ResultRow* task) { return task->has(column); };
      if (std::ranges::none_of(group, has_it)) continue;
      const Summary summary = summarise(group, from);
      row.set(to, summary.n > 0 ? ResultValue(summary.mean) : Missing());
      row.set(to + 1, summary.n > 1 ? ResultValue(summary.deviation) : Missing());
      row.set(to + 2, summary.n > 1 ? ResultValue(summary.margin) : Missing());
      row.set(to + 3, static_cast<double>(summary.n));
    }
    row.values.settle();
  }

  const Results& tasks_;
  const Rows& rows_;
  const Places& keys_;
  Results groups_;
  Places key_places_;
  Places counts_;
  std::vector<std::pair<size_t, size_t>> measured_;  // A task's column, and that of its mean.
};

// By a search's metric the best are the tasks of the best trial, and not one with a lucky seed.
Best best_in_one_run(const Results& results, const Rows& rows, size_t column, Goal goal) {
  const bool by_trials =
      is_searched(results, *rows.front(), column) &&
      std::ranges::any_of(rows, [](const ResultRow* row) { return row->trial_value.has_value(); });
  const auto value_of = [&](const ResultRow* row) {
    return (by_trials ? row->trial_value : number_in((*row)[column])).value_or(NAN);
  };
  const ResultRow* best = *std::ranges::min_element(
      rows, [&](double a, double b) { return is_better(a, b, goal); }, value_of);
  const double value = value_of(best);
  if (std::isnan(value)) return {};
  if (!by_trials) return {{best}, value};
  Rows tied;
  std::ranges::copy_if(rows, std::back_inserter(tied),
                       [&](const ResultRow* row) { return value_of(row) == value; });
  return {group_rows(tied, results.find(kTrialParam)).front(), value};
}

}  // namespace

Rows rows_of(const Results& results, size_t step) {
  Rows rows;
  for (const ResultRow& row : results.rows) {
    if (row.step == step) rows.push_back(&row);
  }
  return rows;
}

std::vector<Rows> group_rows(const Rows& rows, const Places& columns) {
  std::vector<Rows> groups;
  std::unordered_map<std::string, size_t> places;
  std::string key;
  for (const ResultRow* row : rows) {
    key.clear();
    for (const size_t column : columns) {
      const auto* number = std::get_if<double>(&(*row)[column]);
      key += number != nullptr ? fmt::format("{}", *number) : text_in((*row)[column]);
      key += '\0';
    }
    const auto [place, is_new] = places.try_emplace(key, groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(row);
  }
  return groups;
}

std::vector<Rows> sorted_groups(const Rows& rows, const Places& columns) {
  std::vector<Rows> groups = group_rows(rows, columns);
  std::ranges::stable_sort(groups, [&](const Rows& a, const Rows& b) {
    for (const size_t column : columns) {
      if (comes_before((*a.front())[column], (*b.front())[column])) return true;
      if (comes_before((*b.front())[column], (*a.front())[column])) return false;
    }
    return false;
  });
  return groups;
}

Rows candidates(Rows rows) {
  std::erase_if(rows, [](const ResultRow* row) { return row->is_unscored; });
  return counted(std::move(rows));
}

Rows counted(Rows rows) {
  std::erase_if(rows, [](const ResultRow* row) { return !row->has_finished(); });
  if (!std::ranges::all_of(rows, &ResultRow::is_stale))
    std::erase_if(rows, [](const ResultRow* row) { return row->is_stale; });
  return rows;
}

std::vector<std::string> codes_of(const Results& results, const Rows& rows) {
  if (!results.code) return {};
  std::vector<std::string> codes;
  for (const Rows& group : group_rows(rows, {*results.code}))
    codes.push_back(text_in((*group.front())[*results.code]));
  std::erase(codes, "");
  return codes;
}

Summary summarise(const Rows& rows, size_t column) {
  std::vector<double> values;
  for (const ResultRow* row : counted(rows)) {
    if (const auto number = number_in((*row)[column])) values.push_back(*number);
  }
  return summarise(values);
}

std::string label_of(const Results& results, const ResultRow& row, const Places& columns) {
  std::vector<std::string> parts;
  for (const size_t column : columns) {
    if (row.has(column)) parts.push_back(results.columns[column].name + "=" + text_in(row[column]));
  }
  return join(parts, " ");
}

Results grouped(const Results& results, const Places& keys) {
  return grouped(results, results.all_rows(), keys);
}

Results grouped(const Results& results, const Rows& rows, const Places& keys) {
  return Grouper(results, rows, keys).make();
}

bool is_searched(const Results& results, const ResultRow& row, size_t column) {
  return row.run < results.searched_metrics.size() &&
         std::ranges::count(results.find(results.searched_metrics[row.run]), column) > 0;
}

Best best_among(const Results& results, const Rows& rows, size_t column, Goal goal) {
  std::map<size_t, Rows> by_run;
  for (const ResultRow* row : candidates(rows)) by_run[row->run].push_back(row);
  Best best;
  for (const auto& [run, own] : by_run) {
    Best other = best_in_one_run(results, own, column, goal);
    if (is_better(other.value, best.value, goal)) best = std::move(other);
  }
  return best;
}

void keep_best(Results& results, size_t column, const Places& per) {
  std::vector<ResultRow> kept;
  for (size_t step = 0; step < results.steps.size(); ++step) {
    Rows rows = rows_of(results, step);
    std::erase_if(rows, [&](const ResultRow* row) { return !row->has(column); });
    for (const Rows& group : group_rows(rows, per)) {
      const Goal goal = results.columns[column].require_goal_in(step, "--best");
      for (const ResultRow* row : best_among(results, group, column, goal).rows)
        kept.push_back(*row);
    }
  }
  results.rows = std::move(kept);
}

}  // namespace muster
