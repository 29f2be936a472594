#include "cli/clean_plan.h"

#include <algorithm>

#include "base/errors.h"
#include "base/secrets.h"
#include "cli/clean_ranking.h"
#include "cli/formats.h"
#include "formats/native/source.h"
#include "os/filesystem.h"
#include "os/path.h"

namespace muster::cli {
namespace {

// Of the formats that can be cleaned, only a campaign file has tasks that need each other.
TaskGraph graph_of(RunView& view) {
  const RunRecord& run = view.run();
  const std::string file = os::normal_path(os::join_path(view.folder().path(), run.campaign_file));
  if (run.format != all_formats().front().name || !os::is_regular(file)) return {view, nullptr};
  Words overrides = run.overrides;
  for (std::string& word : overrides) word = require_secrets(std::move(word));
  Diagnostics diagnostics;
  const auto source = native::read_campaign_file(os::short_path(file), overrides, diagnostics);
  diagnostics.throw_if_errors();
  return {view, source.get()};
}

// Says for each folder why it stays, or else what sort of thing would go.
class FolderUses {
 public:
  FolderUses(RunView& view, const TaskGraph& graph, const Selection& selection,
             const CleanChoice& choice)
      : graph_(graph), selection_(selection), needed_(graph.needed()) {
    view.select(
        {.selection = selection, .detail = RunView::Detail::kProgress, .with_removed = true},
        [&](const TaskView& task) { selected_.insert(task.record.id); });
    if (!choice.keep_best) return;

    const std::string metric = choice.metric.value_or(stated_metric(view));
    if (metric.empty()) {
      throw UsageError("--keep-best needs the metric to go by",
                       "name it, as in --by val_loss; 'muster results' shows what there is");
    }
    ResultOptions options = choice.flags.over(view.run());
    if (!choice.per.empty()) options.give("per", choice.per);
    ranking_ = rank_tasks(view, graph, selected_, metric, *choice.keep_best, options);
    TaskIds kept = graph.picked();
    kept.insert(ranking_->best.begin(), ranking_->best.end());
    kept.insert(ranking_->unranked.begin(), ranking_->unranked.end());
    sources_of_kept_ = graph.sources_of(kept);
    beaten_ = choice.names_steps ? graph.sources_of(ranking_->beaten) : ranking_->beaten;
  }

  Use operator()(const OutputFolder& folder) const {
    const TaskId id = folder.task;
    if (!selected_.contains(id)) return Use::kUnselected;
    if (folder.sort == OutputFolder::Sort::kEarlier) return Use::kEarlier;
    const TaskGraph::Node& task = graph_.tasks().at(id);
    if (task.is_unfinished) return Use::kUnfinished;
    if (needed_.contains(id)) return Use::kNeeded;
    if (ranking_ && ranking_->best.contains(id)) return Use::kBest;
    if (folder.sort == OutputFolder::Sort::kKept) return Use::kCopy;
    if (is_picked(id)) return Use::kPicked;
    if (ranking_ && ranking_->unranked.contains(id)) return Use::kUnranked;
    if (sources_of_kept_.contains(id)) return Use::kSourceOfKept;
    if (task.is_removed) return Use::kOutputOfRemoved;
    return !ranking_ || beaten_.contains(id) ? Use::kOutput : Use::kWithoutMetric;
  }

  // Who names a task by its id means that very task.
  bool is_picked(TaskId id) const {
    return graph_.picked().contains(id) && (ranking_ || !selection_.names_id(id));
  }
  Words ranking_lines() const { return ranking_ ? ranking_->lines : Words(); }

 private:
  const TaskGraph& graph_;
  const Selection& selection_;
  TaskIds needed_;
  TaskIds selected_;
  std::optional<Ranking> ranking_;
  TaskIds sources_of_kept_;
  TaskIds beaten_;
};

}  // namespace

CleanPlan plan_cleaning(const Target& target, const CleanChoice& choice) {
  const auto view = open_view(target.folder, true);
  const Format& format = format_of(view->run());
  if (!format.clean.refusal.empty()) {
    throw UsageError(fmt::format("the run of {} cannot be cleaned", format.title),
                     format.clean.refusal);
  }
  const TaskGraph graph = graph_of(*view);
  const FolderUses uses(*view, graph, target.selection, choice);
  const auto use_of = [&](const OutputFolder& folder) {
    const std::string& mark = format.clean.undelivered_mark;
    const bool is_undelivered =
        !mark.empty() &&
        os::exists_by_now(fmt::format("{}/{}/{}", target.folder.path(), folder.path, mark));
    return is_undelivered ? Use::kUnfinished : uses(folder);
  };
  SurveyRules rules{.chosen = choice.uses,
                    .use_of = use_of,
                    .takes_code_copies = target.selection.is_everything()};
  for (const auto& [writer, files] : graph.picked_files()) {
    if (uses.is_picked(writer)) rules.picked_files.insert(files.begin(), files.end());
  }
  return {view->run().began, survey_run(*view, graph, rules), uses.ranking_lines()};
}

}  // namespace muster::cli
