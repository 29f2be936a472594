// Which tasks a command is about.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/diagnostics.h"
#include "model/task_record.h"
#include "text/python/expression.h"

namespace muster {

// In a condition, the name of a task's run.
inline constexpr std::string_view kRunName = "muster.run";

// As typed. Each entry of a list may itself be a list with commas.
struct SelectionText {
  std::vector<std::string> ids;  // "7" or "3-9"
  std::vector<std::string> steps;
  std::vector<std::string> states;  // Also "stale".
  std::optional<std::string> where;
};

// What a run has that a selection may name.
struct Vocabulary {
  std::set<std::string> steps;
  std::set<std::string> names;  // Of parameters and metrics.
  TaskId last_id = 0;

  void add(TaskId id, const std::string& step, const Params& params);
  void add(const std::vector<MetricSpec>& metrics);
  void add(const std::optional<MetricValues>& logged);  // For a task that takes all that it logs.
};

// A task is selected if it meets everything that was given.
class Selection {
 public:
  Selection() = default;
  explicit Selection(const SelectionText& text);  // Throws UsageError or InputError.

  bool is_everything() const {
    return ids_.empty() && steps_.empty() && states_.empty() && !where_;
  }
  bool has_condition() const { return where_.has_value(); }
  bool admits_step(const std::string& step) const {
    return steps_.empty() || steps_.contains(step);
  }
  // Whether any task of the step that is yet to be made will be selected.
  bool admits_new(const std::string& step) const {
    return ids_.empty() && !where_ && admits_step(step) &&
           (states_.empty() || states_.contains("pending"));
  }
  // Not just steps.
  bool names_tasks() const { return !ids_.empty() || !states_.empty() || where_; }
  bool names_ids() const { return !ids_.empty(); }
  bool names_id(TaskId id) const;

  // Throws UsageError or InputError for what the run does not have, since a typing mistake would
  // otherwise just select nothing.
  void check(const Vocabulary& vocabulary) const;

  // For the run called `name`, which is one of several. The caller checks the selection against all
  // of them together, so this run may lack what it names.
  Selection in_run(std::string name) const;
  bool needs_check() const { return !is_everything() && !run_; }

  // All but the condition, which may need the task's metrics.
  bool admits(const TaskRecord& task) const;
  // A task that lacks a name in the condition does not meet it. Throws InputError.
  bool meets_condition(const TaskRecord& task) const;

 private:
  [[noreturn]] void fail(size_t offset, size_t length, const std::string& message,
                         const std::string& hint) const;

  std::vector<std::pair<TaskId, TaskId>> ids_;
  std::set<std::string> steps_;
  std::set<std::string, std::less<>> states_;
  std::optional<python::Expression> where_;
  std::string where_text_;
  std::optional<std::string> run_;
};

}  // namespace muster
