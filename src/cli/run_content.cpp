#include "cli/run_content.h"

#include <algorithm>
#include <set>

#include "base/errors.h"
#include "cli/formats.h"
#include "engine/read/run_advice.h"
#include "engine/read/run_history.h"
#include "formats/gpu_logs/gpu_log.h"
#include "os/path.h"
#include "view/results/columns.h"

namespace muster::cli {
namespace {

constexpr int64_t kMostTracesPerStep = 500;

}  // namespace

std::optional<Trace> read_trace(const std::string& task_dir) {
  try {
    return read_gpu_log(os::join_path(task_dir, kTraceFile)).trace;
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

page::RunContent content_of(RunView& view, const RunView::Query& query,
                            const ResultOptions& options, ResultLoader& loader,
                            const ResultLoader::Visit& visit) {
  std::vector<page::TaskFailure> task_failures;
  std::set<Key> chosen_searches;
  // A page has these columns only by name, and they take a third of a row's memory.
  loader.results.takes_usage = std::ranges::any_of(
      Usage::kNames, [&](std::string_view name) { return options.may_name(name); });
  loader.load(view, query, [&](const TaskView& task, ResultRow& row) {
    if (visit) visit(task, row);
    const TaskRecord& record = task.record;
    if (view.search()) chosen_searches.insert(view.search()->key_of(record.params));
    if (!has_ended(row.state) || has_succeeded(row.state)) return;
    task_failures.push_back({record.id, record.step, label_of(record.step, record.params),
                             record.reason, task.dir, row.state});
  });
  complete_columns(loader.results, options);
  // A search is shown whole, or not at all.
  std::vector<search::Study> studies = view.studies();
  std::erase_if(studies, [&](const search::Study& study) {
    return !chosen_searches.contains(key_of(study.split()));
  });
  return {.name = view.run().name,
          .note = view.note(),
          .has_runner = view.runner().has_value(),
          .results = std::move(loader.results),
          .options = options,
          .warnings = loader.caveats.sentences(),
          .task_failures = std::move(task_failures),
          .history = read_history(view, query),
          .advise =
              [&view, selection = query.selection] {
                return advise_on_run(view, selection, kMostTracesPerStep,
                                     format_of(view.run()).advice_wording);
              },
          .read_curves = loader.curve_reader(),
          .read_trace = read_trace,
          .search = view.search(),
          .studies = std::move(studies)};
}

}  // namespace muster::cli
