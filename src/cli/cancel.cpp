#include "engine/cancel.h"

#include "base/strings.h"
#include "cli/commands.h"
#include "cli/target.h"
#include "view/text/output.h"

namespace muster::cli {

Exit cancel_command(const Words& words) {
  Arguments arguments(
      "cancel", kTargetUsage,
      std::string("Ends the selected tasks, or the whole run, and waits until they are "
                  "gone.\nThe next 'muster run' runs them again.") +
          kTargetHelp);
  bool abandon = false;
  arguments.flag("--abandon", abandon, "Give up on tasks whose host does not answer");
  const Target target = parse_target(arguments, words);

  const int64_t count =
      cancel_tasks(target.folder, target.selection, abandon,
                   [](const std::string& message) { print_message(message + "\n"); });
  print_message(count == 0 ? fmt::format("nothing to cancel in {}\n", target.folder.shown())
                           : fmt::format("cancelled {} in {}\n", count_of(count, "task"),
                                         target.folder.shown()));
  return Exit::kSuccess;
}

}  // namespace muster::cli
