#include "formats/jube/run/task_values.h"

#include <cmath>

#include "base/digest.h"
#include "base/strings.h"
#include "formats/jube/patterns.h"
#include "formats/jube/run/layout.h"
#include "model/campaign.h"
#include "os/file.h"
#include "os/path.h"
#include "text/json.h"

namespace muster::jube {
namespace {

const Analyser::Target* target_of(const Analyser& analyser, size_t step) {
  const auto found = std::ranges::find(analyser.targets, step, &Analyser::Target::step);
  return found != analyser.targets.end() && !found->files.empty() ? &*found : nullptr;
}

std::vector<std::string> shown_names(const Benchmark& benchmark, const Analyser& analyser,
                                     const std::vector<const Pattern*>& patterns) {
  std::vector<std::string> names;
  for (const Result& result : benchmark.results) {
    if (std::ranges::count(result.analysers, analyser.name) == 0) continue;
    for (const Column& column : result.columns) names.push_back(column.name);
  }
  if (!names.empty()) return names;
  for (const Pattern* pattern : patterns) names.push_back(pattern->name);
  return names;
}

Cells cells_of(const Context& context, const Workpackage& workpackage, Programs programs) {
  Cells cells;
  Diagnostics told_by_analysis;
  for (const Analyser& analyser : context.benchmark.analysers) {
    if (const Analyser::Target* target = target_of(analyser, workpackage.step)) {
      cells.merge(
          apply_patterns(context, analyser, *target, {{&workpackage}}, told_by_analysis, programs)
              .front()
              .cells);
    }
  }
  return cells;
}

std::optional<double> number_of(const Cell& cell) {
  return cell.outcome == Cell::Outcome::kFound ? parse_number(trim(cell.text)) : std::nullopt;
}

bool holds_text(const Cell& cell, const MetricSpec& metric) {
  return metric.may_be_text && cell.outcome == Cell::Outcome::kFound && !number_of(cell);
}

}  // namespace

std::vector<MetricSpec> metrics_of(const Benchmark& benchmark, size_t step) {
  std::vector<MetricSpec> metrics;
  Digester digester;
  for (const Analyser& analyser : benchmark.analysers) {
    const Analyser::Target* target = target_of(analyser, step);
    if (target == nullptr) continue;
    const std::vector<const Pattern*> patterns = patterns_of(benchmark, analyser, *target);
    for (const Analyser::File& file : target->files)
      digester.add(file.path).add(join(file.uses, ","));
    for (const Pattern* pattern : patterns) {
      digester.add(pattern->name)
          .add(pattern->text)
          .add(name_of(pattern->type))
          .add(pattern->fallback.value_or(""));
      digester.add(static_cast<uint64_t>(pattern->mode)).add(pattern->dot_all ? 1 : 0);
    }
    for (const std::string& name : shown_names(benchmark, analyser, patterns)) {
      const Pattern* pattern = pattern_behind(patterns, name);
      if (pattern == nullptr || find_named(metrics, name) != nullptr) continue;
      metrics.push_back({.name = name,
                         .json = name,
                         .unit = unit_of(*pattern, name),
                         .may_be_text = pattern->type == Type::kString});
      digester.add(name);
    }
  }
  for (MetricSpec& metric : metrics)
    metric.file = fmt::format(".values-{:016x}.json", digester.value());
  return metrics;
}

void write_task_values(const Context& context, const Workpackage& workpackage) {
  const std::vector<MetricSpec> metrics = metrics_of(context.benchmark, workpackage.step);
  if (metrics.empty()) return;
  const Cells cells = cells_of(context, workpackage, Programs::kAllowed);
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  for (const MetricSpec& metric : metrics) {
    const auto cell = cells.find(metric.name);
    if (cell == cells.end()) continue;
    const auto number = number_of(cell->second);
    if (number && std::isfinite(*number)) {
      json.key(metric.name).number(*number);
    } else if (number) {
      json.key(metric.name).string(fmt::format("{}", *number));  // JSON has no inf and no nan.
    } else if (holds_text(cell->second, metric)) {
      json.key(metric.name).string("text");
    }
  }
  json.end_object();
  os::write_file(os::join_path(dir_of(context, workpackage), metrics.front().file), text + "\n");
}

void write_missing_task_values(const Run& run) {
  for (size_t step = 0; step < run.benchmark().steps.size(); ++step) {
    const std::vector<MetricSpec> metrics = metrics_of(run.benchmark(), step);
    if (metrics.empty()) continue;
    for (const WorkpackageId id : run.graph().of_step(step)) {
      const std::string dir = run.dir_of(id);
      if (standing_of(dir) == Standing::kDone &&
          !os::exists(os::join_path(dir, metrics.front().file)))
        write_task_values(run.context(), run.graph()[id]);
    }
  }
}

MetricValues peek_at_task_values(const Context& context, const Workpackage& workpackage) {
  const std::vector<MetricSpec> metrics = metrics_of(context.benchmark, workpackage.step);
  const Cells cells = cells_of(context, workpackage, Programs::kForbidden);
  MetricValues values{.specs = digest_of(metrics)};
  for (const MetricSpec& metric : metrics) {
    const auto cell = cells.find(metric.name);
    if (cell == cells.end()) continue;
    if (const auto number = number_of(cell->second)) {
      values.found.push_back({metric.name, *number});
    } else if (holds_text(cell->second, metric)) {
      values.problems.push_back(MetricValues::text_found_for(metric) + "text");
    } else if (cell->second.outcome == Cell::Outcome::kNeedsProgram) {
      values.problems.push_back(metric.name +
                                ": the patterns have changed, and its script runs only in 'muster "
                                "jube analyse -u FILE' or 'muster run'");
    }
  }
  return values;
}

}  // namespace muster::jube
