#include <unistd.h>

#include <fmt/core.h>

#include "base/errors.h"
#include "cli/commands.h"
#include "probe/gpu/monitor.h"
#include "view/progress/card_list.h"
#include "view/text/output.h"

namespace muster::cli {

Exit gpus_command(const Words& words) {
  Arguments arguments(
      "gpus", "[OPTIONS]",
      "Shows the cards that a run from this shell would use, their load, and who holds them.");
  bool json = false;
  std::optional<std::string> devices;
  arguments.flag("--json", json, "Print them as JSON");
  arguments.option("--devices", "0,1", devices, "Only these cards");
  if (const Words rest = arguments.parse(words); !rest.empty()) {
    throw UsageError(fmt::format("unexpected argument '{}'", rest.front()),
                     "see 'muster gpus --help'");
  }

  GpuMonitor monitor(pool_choice_here(devices));
  const GpuSample sample = monitor.sample({});
  print_output(json ? cards_json(sample.cards, sample.unlisted)
                    : cards_text(sample.cards, sample.unlisted, Style::of(STDOUT_FILENO)));
  if (sample.cards.empty())
    print_message(fmt::format("there is no GPU: {}\n", monitor.pool().why_empty));
  for (const std::string& note : monitor.notes()) print_message(fmt::format("note: {}\n", note));
  return Exit::kSuccess;
}

}  // namespace muster::cli
