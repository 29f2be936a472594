#include "cli/wandb/format.h"

#include <algorithm>

#include <fmt/core.h>

#include "cli/common/setting_flags.h"
#include "cli/native/format.h"
#include "formats/wandb/agent.h"
#include "formats/wandb/source.h"
#include "os/file.h"
#include "os/path.h"
#include "places/cluster/protocol/cluster.h"
#include "places/table/table.h"
#include "probe/gpu/monitor.h"

namespace muster::cli {
namespace {

// Not a flag: the launch keeps it with those, so that later commands know the working folder.
constexpr std::string_view kFolderOption = "--cwd";

// W&B's agent works where it is started. If the program is not there, it may be beside the file.
std::string working_folder(const wandb::Sweep& sweep, const std::string& home) {
  const std::string here = os::real_path(".");
  const auto has_program = [&](const std::string& folder) {
    return os::is_regular(os::join_path(folder, sweep.program));
  };
  return os::relative_path(!has_program(here) && has_program(home) ? home : here, home);
}

void require_script(const wandb::Sweep& sweep, const std::string& folder,
                    Diagnostics& diagnostics) {
  const auto runs_script = [](const std::string& word, const std::string& next) {
    return word == "${interpreter}" && next == "${program}";
  };
  if (std::ranges::adjacent_find(sweep.command, runs_script) == sweep.command.end() ||
      sweep.program.empty() || os::exists(os::join_path(folder, sweep.program)))
    return;
  diagnostics.error(sweep.program_span, "there is no file '{}'", sweep.program)
      .hint("run Muster in the folder in which you would run W&B's agent");
}

native::OneLiner additions_in(const Words& options) {
  native::OneLiner line{.metrics = values_of("--metric", options)};
  const auto take = [&](std::string_view flag, const char* key) {
    if (const Words values = values_of(flag, options); !values.empty())
      line.settings.emplace_back(key, values.back());
  };
  for (const SettingFlag& setting : kSettingFlags) take(setting.flag, setting.key);
  take(kFolderOption, "cwd");
  return line;
}

// One agent runs one thing at a time. Here, as many runs as there are CPUs would meet on one card.
bool gives_each_run_a_card(const Reading& reading) {
  const PlaceOptions& places = reading.launch.places;
  const Place& place = chosen_place(places);
  if (reading.only_finds_run || reading.chose_limits || !reading.values_of("--gpus").empty() ||
      !reading.values_of("--gpu-memory").empty())
    return false;
  if (!place.is_queue)
    return !GpuMonitor(pool_choice_here(places.gpus.devices)).sample({}).cards.empty();
  if (!place.is_allocation) return false;
  const SiteLimits limits = place.make_cluster()->limits({}, {}).value_or(SiteLimits());
  return places.gpus.devices || std::ranges::any_of(limits.machines, &Machine::cards);
}

std::vector<SourceLaunch> read_sweep(const Reading& reading, Diagnostics& diagnostics) {
  wandb::Sweep sweep = wandb::read_sweep_file(reading.file, diagnostics);
  LaunchOptions launch = reading.launch;
  Words& options = launch.format_options;
  const std::string home = os::real_path(os::parent_of(reading.file));
  if (reading.values_of(kFolderOption).empty())
    options.push_back(fmt::format("{}={}", kFolderOption, working_folder(sweep, home)));
  if (reading.only_finds_run) options.emplace_back("--samples=1");
  if (!reading.is_dry_run)
    require_script(sweep, os::join_path(home, values_of(kFolderOption, options).back()),
                   diagnostics);

  native::OneLiner line = additions_in(options);
  if (gives_each_run_a_card(reading)) line.settings.emplace_back("gpus", "1");
  std::vector<SourceLaunch> launches;
  launches.push_back(
      {wandb::source_of(std::move(sweep), reading.file, line, launch.overrides, diagnostics),
       launch});
  return launches;
}

// This shell's variables may not be those of the launch.
void compare_with_sweep(RunView& view, bool quietly) {
  compare_with_file(view, quietly,
                    [&](const std::string& file, const Words& overrides, Diagnostics& diagnostics) {
                      wandb::Sweep sweep = wandb::read_sweep_file(file, diagnostics);
                      if (wandb::reads_environment(sweep)) return std::unique_ptr<TaskSource>();
                      return wandb::source_of(std::move(sweep), file,
                                              additions_in(view.run().format_options), overrides,
                                              diagnostics);
                    });
}

}  // namespace

Format wandb_format() {
  return {.name = "wandb",
          .title = "a W&B sweep file",
          .recognises = wandb::is_sweep,
          .read = read_sweep,
          .takes_setting_flags = true,
          .refresh = compare_with_sweep,
          .states_goals = true,
          .fills_allocations = true};
}

}  // namespace muster::cli
