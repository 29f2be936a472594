#include "cli/named_runs.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "engine/read/run_history.h"
#include "view/results/columns.h"
#include "view/results/groups.h"
#include "view/results/provenance_report.h"
#include "view/results/several_runs.h"

namespace muster::cli {

static_assert(kRunName == kSideColumn);

NamedRuns::NamedRuns(const Targets& targets)
    : selection_(targets.selection), are_several_(targets.folders.size() > 1) {
  Words paths;
  for (const RunFolder& run : targets.folders) {
    if (std::ranges::count(paths, run.path()) == 0) paths.push_back(run.path());
  }
  const Words names = run_names(paths);
  for (size_t i = 0; i < paths.size(); ++i)
    runs_.push_back({names[i], open_view(RunFolder(paths[i]))});
  if (selection_.is_everything()) return;
  Vocabulary vocabulary{.names = {std::string(kRunName)}};
  for (const Run& run : runs_) run.view->add_names(vocabulary, selection_);
  selection_.check(vocabulary);
}

ResultOptions NamedRuns::options(const ResultFlags& flags) const {
  if (!are_several_) return flags.over(runs_.front().view->run());
  std::vector<Words> defaults;
  defaults.reserve(runs_.size());
  for (const Run& run : runs_) defaults.push_back(run.view->run().results);
  return flags.over({.results = shared_defaults(defaults)});
}

Results NamedRuns::load(const ResultOptions& options, Use use, bool with_removed) {
  caveats_.clear();
  ResultLoader::Visit keeps_plans;
  if (use == Use::kCurves) keeps_plans = [](const TaskView&, ResultRow&) {};
  for (Run& run : runs_) {
    run.loader = {};
    run.loader.load(*run.view, query_for(run, with_removed), keeps_plans);
  }
  const bool merges = options.has("merge-runs");
  if (merges) tell_of_different_code();
  std::vector<NamedResults> all;
  for (Run& run : runs_) {
    // A campaign's formulas, units and goals hold for its own tasks only.
    if (are_several_ && use == Use::kTable)
      complete_columns(run.loader.results, ResultFlags().over(run.view->run()));
    for (const std::string& caveat : run.loader.caveats.sentences())
      caveats_.push_back(about(all.size(), caveat));
    all.push_back({run.name, std::move(run.loader.results)});
  }
  Results results = are_several_ ? joined(std::move(all)) : with_run_name(std::move(all.front()));
  complete_columns(results, options);
  if (merges) {
    require_same_units(results);
    std::ranges::move(repeated_seeds(results, options), std::back_inserter(caveats_));
  }
  std::ranges::move(disagreements(results), std::back_inserter(caveats_));
  return results;
}

void NamedRuns::tell_of_different_code() {
  std::map<std::string, std::map<Words, Words>> runs_by_codes;  // By step.
  for (const Run& run : runs_) {
    for (const auto& [step, counts] : run.loader.caveats.codes()) {
      Words codes;
      for (const auto& [code, count] : counts) codes.push_back(code);
      runs_by_codes[step][codes].push_back(run.name);
    }
  }
  for (const auto& [step, versions] : runs_by_codes) {
    if (versions.size() < 2) continue;
    Words parts;
    for (const auto& [codes, names] : versions)
      parts.push_back(fmt::format("{} in {}", join(codes, kBetweenCodes), join(names, " and ")));
    caveats_.push_back(
        fmt::format("the merged tasks of '{}' ran different code: {}", step, some_of(parts)));
    for (Run& run : runs_) run.loader.add_code_column();
  }
}

std::optional<MetricReader> NamedRuns::read_series(const ResultRow& task) const {
  return runs_[task.run].loader.read_series(task, Tally::kAll);
}

void NamedRuns::write_provenance(bool with_removed, Output& output) {
  std::vector<std::pair<std::string, RunHistory>> all;
  all.reserve(runs_.size());
  for (const Run& run : runs_) {
    all.emplace_back(are_several_ ? run.name : "",
                     read_history(*run.view, query_for(run, with_removed)));
  }
  muster::write_provenance(all, output);
}

ColumnTypes NamedRuns::types(bool with_removed) {
  ColumnTypes types;
  // An id also selects a task that the campaign no longer has.
  const RunView::Query everything{.with_removed = with_removed || selection_.names_ids()};
  for (const Run& run : runs_)
    run.view->select(everything, [&](const TaskView& task) { types.add(task.record); });
  return types;
}

bool NamedRuns::has_removed_tasks() {
  bool has_any = false;
  for (const Run& run : runs_)
    run.view->for_each(RunView::Detail::kProgress,
                       [&](TaskRecord& task) { has_any |= task.removed; });
  return has_any;
}

std::string NamedRuns::about(size_t run, const std::string& sentence) const {
  return are_several_ ? fmt::format("in {}, {}", runs_[run].name, sentence) : sentence;
}

RunView::Query NamedRuns::query_for(const Run& run, bool with_removed) const {
  return {.selection = selection_.in_run(run.name), .with_removed = with_removed};
}

}  // namespace muster::cli
