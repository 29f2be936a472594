#include "cli/status.h"

#include <unistd.h>

#include <algorithm>

#include "base/errors.h"
#include "cli/commands.h"
#include "cli/target.h"
#include "cli/watch.h"
#include "view/progress/task_list.h"

namespace muster::cli {

std::vector<Card> CardWatch::cards_of(RunView& view) {
  const std::vector<std::string>& ids = view.run().cards;
  if (ids.empty()) return {};
  std::vector<PostedClaim> own;
  for (const AttemptStarted& start : view.running_attempts()) {
    PostedClaim& claim = own.emplace_back(PostedClaim{start.supervisor});
    for (const std::string& id : start.allocation.cards) claim.cards.emplace_back(id, GpuClaim());
  }
  if (own.empty() && !view.runner()) return {};
  if (!monitor_) monitor_ = std::make_unique<GpuMonitor>(PoolWishes());
  std::vector<Card> cards = monitor_->sample(own).cards;
  std::erase_if(cards, [&](const Card& card) { return std::ranges::count(ids, card.id) == 0; });
  return cards;
}

StatusPage start_page(RunView& view, const RunView::Query& query, CardWatch& cards) {
  const auto& runner = view.runner();
  return {{view.run().name, view.folder().shown(),
           runner ? std::optional(runner->describe()) : std::nullopt, view.run().steps,
           cards.cards_of(view)},
          !query.selection.is_everything() || query.with_removed,
          Style::of(STDOUT_FILENO)};
}

void print_status_json(RunView& view, RunView::Query query) {
  query.detail = RunView::Detail::kCommand;
  query.with_metrics = true;
  Output output;
  JsonTaskList list(view.run().name, view.folder().path(), output);
  view.select(query, [&](const TaskView& task) { list.add(task); });
  list.finish();
  output.flush();
}

Exit status_command(const Words& words) {
  Arguments arguments(
      "status", kTargetUsage,
      std::string("Shows a run's progress, its failures, and why tasks wait.") + kTargetHelp);
  bool json = false;
  bool all = false;
  bool watching = false;
  arguments.flag("--json", json, "Print every selected task as JSON");
  arguments.flag("-a,--all", all, "List every task, also those no longer in the campaign");
  arguments.flag("-w,--watch", watching, "Keep it up to date until the run ends");
  Target target = parse_target(arguments, words);
  if (json && watching) throw UsageError("--json cannot go with --watch", "leave one of them out");

  const RunView::Query query{
      .selection = std::move(target.selection), .with_removed = all, .with_metrics = true};
  if (watching) return watch_run(target.folder, query);
  const auto view = open_view(target.folder);
  if (json) {
    print_status_json(*view, query);
    return Exit::kSuccess;
  }
  CardWatch cards;
  StatusPage page = start_page(*view, query, cards);
  const auto add = [&](const auto& tasks) { page.add(tasks); };
  std::ranges::for_each(view->summarise(query, add), add);
  return print_data(page.render());
}

}  // namespace muster::cli
