#include "cli/run_summaries.h"

#include <algorithm>
#include <set>

#include "base/errors.h"
#include "cli/results_shared.h"
#include "os/folder_entries.h"
#include "os/path.h"
#include "store/run_index.h"
#include "view/results/columns.h"

namespace muster::cli {
namespace {

RunSummary::Standing standing_of(RunView& view, const StateCounts& counts) {
  using enum RunSummary::Standing;
  if (view.runner()) return kRunning;
  if (counts.ended() < counts.total() || view.run().steps.empty() ||
      std::ranges::any_of(view.studies(), &search::Study::draws_more)) {
    return kNoRunner;
  }
  if (counts[State::kFailed] > 0) return kFailed;
  return counts[State::kCancelled] > 0 ? kCancelled : kDone;
}

std::optional<BestValue> best_in(RunView& view) {
  // The logs of running tasks are not read, since none of those can be the best.
  const Selection finished(SelectionText{.states = {"done", "stopped"}});
  ResultLoader loader;
  loader.load(view, {finished.in_run(view.run().name)});
  const ResultOptions defaults = ResultFlags().over(view.run());
  try {
    complete_columns(loader.results, defaults);
    return best_value_of(loader.results, defaults);
  } catch (const UsageError&) {
    return std::nullopt;  // `muster results` tells of the mistake in the campaign's defaults.
  }
}

}  // namespace

std::vector<RunFolder> all_runs() {
  std::vector<RunFolder> found = known_runs();
  found.emplace_back(".");
  for (const std::string& name : os::list_folder("runs")) found.emplace_back("runs/" + name);
  std::set<std::pair<int64_t, std::string>> newest_first;
  for (const RunFolder& run : found) {
    if (const auto launched = run.launched_ns()) newest_first.emplace(-*launched, run.path());
  }
  std::vector<RunFolder> runs;
  runs.reserve(newest_first.size());
  for (const auto& [launched, path] : newest_first) runs.emplace_back(path);
  return runs;
}

RunSummary summary_of(const RunFolder& folder) {
  const std::chrono::nanoseconds launched(folder.launched_ns().value_or(0));
  RunSummary unreadable{.name = std::string(os::name_of(folder.path())),
                        .dir = folder.path(),
                        .launched = Timestamp(std::chrono::floor<Duration>(launched))};
  try {
    const auto view = open_view(folder, true);
    RunSummary run = unreadable;
    if (!view->run().name.empty()) run.name = view->run().name;
    const auto count = [&](const TaskView& task) {
      ++run.counts[task.record.progress.state];
      run.stale += task.record.is_stale() ? 1 : 0;
    };
    for (const TaskTally& tally : view->summarise({}, count))
      run.counts[tally.state] += tally.count;
    run.standing = standing_of(*view, run.counts);
    run.best = best_in(*view);
    run.note = view->note();
    return run;
  } catch (const std::exception& error) {
    unreadable.problem = error.what();
    return unreadable;
  }
}

}  // namespace muster::cli
