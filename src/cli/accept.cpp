#include "engine/accept.h"

#include "base/strings.h"
#include "cli/commands.h"
#include "cli/target.h"
#include "view/text/output.h"

namespace muster::cli {

Exit accept_command(const Words& words) {
  Arguments arguments("accept", kTargetUsage,
                      std::string("Takes the selected stale tasks as current, for a change that "
                                  "does not matter\nto their results. Their provenance says so.") +
                          kTargetHelp);
  std::optional<std::string> note;
  arguments.option("--note", "TEXT", note, "Why the change does not matter");
  const Target target = parse_target(arguments, words);

  OpenRun run(target.folder, RunLock::take(target.folder));
  run.commit();
  const int64_t count =
      accept_tasks(run, *open_view(target.folder), target.selection, note.value_or(""));
  print_message(count == 0 ? fmt::format("nothing to accept in {}\n", target.folder.shown())
                           : fmt::format("accepted {} in {}\n", count_of(count, "task"),
                                         target.folder.shown()));

  const auto view = open_view(target.folder, true);
  save_verdicts(run, *view);
  int64_t left = 0;
  std::string first;
  view->select({target.selection, RunView::Detail::kProgress}, [&](const TaskView& task) {
    if (task.record.is_stale() && left++ == 0)
      first = fmt::format("task {}: {}", task.record.id, task.record.stale_reason());
  });
  if (left == 0) return Exit::kSuccess;
  print_message(fmt::format("{} stale until what {} accepted or redone ({})\n",
                            count_of(left, "task stays", "tasks stay"),
                            left == 1 ? "it needs is" : "they need is", first));
  return Exit::kTaskFailed;
}

}  // namespace muster::cli
