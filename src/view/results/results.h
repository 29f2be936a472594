// A run's results: a row for each task, with its parameters and metrics.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/task_record.h"
#include "view/results/shared_text.h"

namespace muster {

using Places = std::vector<size_t>;  // Indices of columns.

// In the results of several runs, a parameter that names each task's run. In a comparison it is "A"
// or "B".
inline constexpr std::string_view kSideColumn = "muster.run";

struct ResultColumn {
  enum class Source { kMuster, kParam, kMetric, kUsage };
  // What a column says of a group of tasks. The last four stand side by side, in this order.
  enum class Statistic { kNone, kCount, kMean, kDeviation, kMargin, kValues };

  std::string name;
  Source source = Source::kMuster;
  // By step, since two steps may measure one name differently.
  std::map<size_t, std::string> units;
  std::map<size_t, std::optional<Goal>> goals;  // Without an entry, the name and the unit decide.

  Param::Role role = Param::Role::kDerived;  // A parameter's greatest role in any task.
  std::string logged;                        // Of a metric whose name the program chose: that name.
  Places inputs;                             // The columns that a formula reads.
  bool is_hidden = false;                    // The column is only there to be plotted.
  Statistic statistic = Statistic::kNone;
  std::string subject;  // Of a statistic: "loss" for "loss_mean".

  std::vector<uint64_t> listed;  // The digests of a parameter's words, in the campaign's order.
  // By step, where several runs disagree: "s in old, ms in new". The column then has no goal.
  std::map<size_t, std::string> mixed_units;
  std::map<size_t, std::string> mixed_goals;

  std::string unit_in(size_t step) const;
  std::optional<Goal> goal_in(size_t step) const;
  Goal require_goal_in(size_t step, std::string_view option) const;  // Throws UsageError.
  std::string heading_in(size_t step) const;                         // "loss [nats]"
};

// A parameter is text, as it was typed. A column that a task does not have is empty; a metric that
// it should have reported and did not is missing.
struct Missing {};
using ResultValue = std::variant<std::monostate, Missing, SharedText, double, bool>;

const std::string* text_if_any(const ResultValue& value);   // Null unless the value is text.
std::optional<double> number_in(const ResultValue& value);  // Also parses text.
std::string text_in(const ResultValue& value);

// Numbers come before text, and no value last, in either direction.
bool comes_before(const ResultValue& a, const ResultValue& b, bool descending = false);

// A row's values by column. Where each of many steps has metrics of its own, most are empty.
class ResultCells {
 public:
  ResultCells() = default;
  ResultCells(std::initializer_list<ResultValue> first) : near_(first) {}

  size_t end() const { return far_.empty() ? near_.size() : far_.back().first + 1; }
  const ResultValue& operator[](size_t column) const;
  void set(size_t column, ResultValue value);
  void settle();  // Gives back spare room. A column that is set later no longer moves the others.

 private:
  std::vector<ResultValue> near_;
  std::vector<std::pair<size_t, ResultValue>> far_;  // Those after a long gap, in order.
  bool is_settled_ = false;
};

struct ResultRow {
  size_t step = 0;  // A place in Results::steps.
  State state = State::kPending;
  ResultCells values;
  bool is_pruned = false;   // As in Progress.
  bool is_stale = false;    // A group is stale if its means are those of stale tasks.
  bool is_removed = false;  // The campaign no longer has the task.

  // In the step that has a search's metric.
  bool is_unscored = false;           // Its trial, or each of a group's, lacks a result so far.
  std::optional<double> trial_value;  // Of the trial to whose value the task has contributed.

  size_t run = 0;  // Its place among several runs.

  TaskId id() const;  // Of a row that is one task.
  bool has_finished() const { return has_succeeded(state) && !is_pruned; }

  const ResultValue& operator[](size_t column) const { return values[column]; }
  bool has(size_t column) const { return !std::holds_alternative<std::monostate>((*this)[column]); }
  void set(size_t column, ResultValue value) { values.set(column, std::move(value)); }
};

using Rows = std::vector<const ResultRow*>;

struct Results {
  // The columns that every run has, by their place.
  enum Column : size_t { kId, kStep, kState, kStale, kSeconds, kDir };

  std::vector<std::string> steps;
  std::vector<ResultColumn> columns = {{"id"},    {"step"},    {"state"},
                                       {"stale"}, {"seconds"}, {"dir"}};
  std::vector<ResultRow> rows;
  std::optional<size_t> code;  // The column of code labels, if a step's tasks ran different code.

  std::vector<std::string> searched_metrics;  // By run. Empty for a run without a search.
  std::map<size_t, Places>
      identities;  // By step: the parameters that tell its tasks apart, and the trial.

  bool takes_usage = true;  // Whether add() fills the columns of what a task used.

  ResultRow& add(const TaskView& task);
  SharedText shared(std::string_view text);  // The one that rows have already, if they do.
  void fill_logged();  // What some tasks of a step have logged is missing from the others.

  // Finds the column, or adds it. The user's own `id` or `n` keeps its name, and Muster's becomes
  // "muster.id".
  size_t column_for(std::string_view name, ResultColumn::Source source);
  // A name that the program chose gives way to all others: beside the parameter `lr`, the logged
  // one becomes "logged.lr".
  size_t column_for_logged(const std::string& name);

  // What a user means by `name`: that column, the fields of a map, or the statistics of a metric.
  Places find(std::string_view name) const;
  // Like find(). If the user gave `name` to `option` and there are rows, throws UsageError where
  // there is no such column.
  Places look_up(std::string_view name, std::string_view option, bool is_given) const;

  // The column kSideColumn, if the rows are those of several runs.
  std::optional<size_t> run_column() const;

  // The columns that some row has, in the order in which they are shown.
  Places column_order() const { return column_order(all_rows()); }
  Places column_order(const Rows& among) const;
  Rows all_rows() const;

  // The name of a metric's series.
  const std::string& series_name(size_t column) const {
    return columns[column].logged.empty() ? columns[column].name : columns[column].logged;
  }

  // Sorts the rows by `keys`, then by step. A key is a column, and whether it descends.
  void sort(const std::vector<std::pair<size_t, bool>>& keys);

  std::map<std::string, SharedText, std::less<>> words;  // The first few texts, for rows to share.
};

}  // namespace muster
