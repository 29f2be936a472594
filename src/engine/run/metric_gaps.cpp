#include "engine/run/metric_gaps.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/path.h"

namespace muster {

void MetricGaps::note(const Task& task, const MetricValues& values) {
  warn_of_logs(task, values);
  // A task that was stopped may not have come to print all that it would.
  if (task.progress.state != State::kDone) return;
  const Kind& kind = campaign_.kind_of(task);
  for (const MetricSpec& spec : kind.metrics) {
    if (spec.is_wildcard() || values.is_text(spec)) continue;
    const auto problem = std::ranges::find_if(values.problems, [&](const std::string& text) {
      return text.starts_with(spec.name + ": ");
    });
    const bool has_value = values.find(spec.name).has_value();
    const bool has_problem = problem != values.problems.end();
    if ((has_value && !has_problem) || !warned_of_.emplace(kind.step, spec.name).second) continue;
    const std::string why = has_problem ? problem->substr(spec.name.size() + 2) : "nothing matched";
    if (!spec.logged.empty() && !has_value)
      unlogged_.try_emplace({kind.step, spec.name}, fmt::format("in task {}, {}", task.id, why));
    observer_.warn(
        fmt::format("task {} ({}) {} the metric '{}': {}", task.id, campaign_.label_of(task),
                    has_value ? "may lack values of" : "did not report", spec.name, why),
        fmt::format("compare it with the output in {}; once it is corrected, 'muster run' "
                    "reads the logs again and repeats no task",
                    os::short_path(campaign_.dir_of(task))));
  }
}

void MetricGaps::warn_of_logs(const Task& task, const MetricValues& values) {
  for (const std::string_view problem : values.problems) {
    if (!problem.starts_with(MetricValues::kOfLog) ||
        !warned_of_.emplace(campaign_.kind_of(task).step, MetricValues::kOfLog).second) {
      continue;
    }
    observer_.warn(fmt::format("task {} ({}): {}", task.id, campaign_.label_of(task),
                               problem.substr(MetricValues::kOfLog.size())),
                   "'muster results' tells how many tasks this concerns");
  }
}

bool MetricGaps::report_unlogged(Store& store) {
  Diagnostics diagnostics;
  for (const auto& entry : unlogged_) {
    const Metric& metric = entry.first;
    const auto has_it = [&](const Task& task) {
      if (campaign_.kind_of(task).step != metric.first || task.progress.attempts == 0) return false;
      const auto stored = store.task(task.id).value_or(TaskRecord()).metrics;
      return stored && stored->find(metric.second);
    };
    if (std::ranges::any_of(campaign_.tasks, has_it)) continue;
    diagnostics
        .error(span_of(metric), "no task of '{}' has the metric '{}'",
               campaign_.steps[metric.first].name, metric.second)
        .hint(entry.second);
  }
  if (diagnostics.has_errors()) observer_.warn(diagnostics);
  return diagnostics.has_errors();
}

// Where the campaign names the metric.
SourceSpan MetricGaps::span_of(const Metric& metric) const {
  const Step& own = campaign_.steps[metric.first];
  if (own.setting_spans.contains("metrics")) return own.span_of("metrics");
  for (const Step& step : campaign_.steps) {
    if (step.stop && step.stop->metric == metric.second) return step.span_of("stop");
    if (step.pick && step.pick->metric == metric.second) return step.span_of("pick");
  }
  return own.span_of("search");
}

}  // namespace muster
