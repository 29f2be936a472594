// What a campaign asks to have read from a task's output.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/goal.h"

namespace muster {

// How the values that a task printed become one.
enum class Reduce { kLast, kFirst, kMin, kMax, kMean, kMedian, kSum, kCount, kStd };

std::string_view name_of(Reduce how);
std::optional<Reduce> parse_reduce(std::string_view name);
std::vector<std::string> reduce_names();

// Nothing for no values, except that their count is 0. Min and max pass over NaN unless all are.
// The standard deviation is the sample's, and 0 for one value.
std::optional<double> reduce(std::span<const double> values, Reduce how);

// The name of a spec that stands for all the logged scalars that no other spec has taken.
inline constexpr std::string_view kEveryLogged = "*";

struct MetricSpec {
  std::string name;
  // Exactly one of `pattern`, `json`, `logged` and `formula` is set.
  std::string pattern;  // The value is the first group that took part, or else the whole match.
  std::string json;     // A path such as "eval.loss" or "runs.0.top1", in a document or in lines.
  std::string file;     // Relative to the task's folder, or absolute. Empty for the task's output.
  std::string unit;
  Reduce reduce = Reduce::kLast;
  std::optional<Goal> goal;
  bool spans_attempts = false;  // Each attempt goes on from the last, whatever is in its folder.
  std::string formula;          // An expression over the task's other metrics.
  bool is_judged = false;       // A rule goes by this metric. Not stored.
  bool may_be_text = false;     // Then a task that gives text for it just has no such metric.

  std::string logged;         // The name of a scalar that the task logs. `file` may then be a glob.
  bool has_own_file = false;  // `file` differs from task to task.
  // In place of `reduce`: the value where this other metric, or logged scalar, is best.
  std::string at;
  Goal at_goal = Goal::kMin;

  bool operator==(const MetricSpec&) const = default;
  bool is_wildcard() const { return name == kEveryLogged && logged == name; }
};

MetricSpec logged_metric(std::string name);
bool has_wildcard(std::span<const MetricSpec> metrics);

// What an expression calls a logged scalar: "eval_loss" for "eval/loss".
std::string expression_name(std::string_view name);

// A hint for a name that is not among those `logged`.
std::string nearest_logged(std::string_view name, const std::vector<std::string>& logged);

// In the folder of a task whose `setup` loads modules: the list of those modules.
inline constexpr std::string_view kModulesFile = ".modules";

}  // namespace muster
