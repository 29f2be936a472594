#include "cli/native/format.h"

#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/secrets.h"
#include "formats/native/source.h"
#include "os/path.h"
#include "view/text/output.h"
#include "view/text/style.h"

namespace muster::cli {
namespace {

std::vector<SourceLaunch> read_campaign(const Reading& reading, Diagnostics& diagnostics) {
  if (!reading.values_of("--metric").empty()) {
    throw UsageError("--metric goes only with a command after '--', or an imported file",
                     "in a campaign file, set 'metrics'");
  }
  std::vector<SourceLaunch> launches;
  launches.push_back(
      {native::read_campaign_file(reading.file, reading.launch.overrides, diagnostics),
       reading.launch});
  return launches;
}

void compare_with_campaign(RunView& view, bool quietly) {
  compare_with_file(view, quietly, native::read_campaign_file);
}

}  // namespace

void compare_with_file(RunView& view, bool quietly, const FileReader& read) {
  const auto file = view.campaign_to_reread();
  if (!file) return;

  const auto give_up = [&](const std::string& cause) {
    if (quietly) return;
    print_message(Style::of(STDERR_FILENO)
                      .warning(fmt::format("{} cannot be used as it is now ({})",
                                           os::short_path(*file), cause),
                               "metrics and staleness are those of the last launch"));
  };
  try {
    Diagnostics diagnostics;
    Words overrides = view.run().overrides;
    for (std::string& word : overrides) word = require_secrets(std::move(word));
    const auto source = read(*file, overrides, diagnostics);
    diagnostics.throw_if_errors();
    if (source) view.compare_with(*source);
  } catch (const InputError& error) {
    give_up(std::ranges::find(error.diagnostics().all(), Diagnostic::Severity::kError,
                              &Diagnostic::severity)
                ->message);
  } catch (const UsageError& error) {
    give_up(error.what());
  }
}

Format native_format() {
  return {.name = "native",
          .title = "a campaign file",
          .read = read_campaign,
          .refresh = compare_with_campaign,
          .states_goals = true,
          .fills_allocations = true};
}

}  // namespace muster::cli
