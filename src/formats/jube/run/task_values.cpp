#include "formats/jube/run/task_values.h"

#include <cmath>

#include "base/digest.h"
#include "base/strings.h"
#include "formats/jube/patterns.h"
#include "os/file.h"
#include "os/path.h"
#include "text/json.h"

namespace muster::jube {
namespace {

const Analyser::Target* target_of(const Analyser& analyser, size_t step) {
  const auto found = std::ranges::find(analyser.targets, step, &Analyser::Target::step);
  return found != analyser.targets.end() && !found->files.empty() ? &*found : nullptr;
}

// Many a number is captured without a type.
bool gives_number(const Pattern& pattern, std::string_view name) {
  if (pattern.type != Type::kString || name == pattern.name + "_cnt") return true;
  const std::vector<std::string> names = names_in(pattern.text);
  const auto has = [&](std::string_view predefined) {
    return std::ranges::count(names, predefined) > 0;
  };
  return pattern.mode == Mode::kPattern && !has("jube_pat_wrd") &&
         (has("jube_pat_int") || has("jube_pat_fp") ||
          pattern.text.find("(\\d+)") != std::string::npos);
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
      if (pattern == nullptr || !gives_number(*pattern, name) ||
          find_named(metrics, name) != nullptr)
        continue;
      metrics.push_back({.name = name, .json = name, .unit = unit_of(*pattern, name)});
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
  Cells cells;
  Diagnostics told_by_analysis;
  for (const Analyser& analyser : context.benchmark.analysers) {
    if (const Analyser::Target* target = target_of(analyser, workpackage.step)) {
      cells.merge(apply_patterns(context, analyser, *target, {{&workpackage}}, told_by_analysis)
                      .front()
                      .cells);
    }
  }
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  for (const MetricSpec& metric : metrics) {
    const auto number = parse_number(trim(cells[metric.name].text));
    if (number && std::isfinite(*number)) json.key(metric.name).number(*number);
  }
  json.end_object();
  os::write_file(os::join_path(dir_of(context, workpackage), metrics.front().file), text + "\n");
}

}  // namespace muster::jube
