#include "cli/sbatch/format.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/secrets.h"
#include "cli/common/setting_flags.h"
#include "cli/native/format.h"
#include "formats/sbatch/job/stand_ins.h"
#include "formats/sbatch/job/starter.h"
#include "formats/sbatch/review.h"
#include "formats/sbatch/source.h"
#include "formats/sbatch/translation.h"
#include "formats/sbatch/variables.h"
#include "os/path.h"
#include "os/process.h"
#include "places/slurm/settings.h"
#include "places/table/table.h"

namespace muster::cli {
namespace {

// Not flags: the launch keeps them with those, so that later commands read the script as it did.
constexpr std::string_view kSubmitDirOption = "--cwd";
constexpr std::string_view kVariableOption = "--variable";
constexpr std::string_view kSettingOption = "--setting";

Variables variables_in(std::string_view option, const Words& options) {
  Variables variables;
  for (const std::string& entry : values_of(option, options)) {
    const size_t equals = entry.find('=');
    variables.emplace_back(entry.substr(0, equals), entry.substr(equals + 1));
  }
  return variables;
}

sbatch::Wishes wishes_in(const std::string& file, const Words& options, const Words& params) {
  const std::string home = os::real_path(os::parent_of(file));
  const Words folders = values_of(kSubmitDirOption, options);
  sbatch::Wishes wishes{
      .submit_dir = os::normal_path(os::join_path(home, folders.empty() ? "." : folders.back())),
      .arguments = values_of(kArgumentOption, options),
      .invocation = {.options = values_of(kSbatchFlag, options)},
      .settings = variables_in(kSettingOption, options),
      .line = {.params = params, .metrics = values_of("--metric", options)}};
  wishes.invocation.variables = variables_in(kVariableOption, options);
  for (const SettingFlag& setting : kSettingFlags) {
    if (const Words values = values_of(setting.flag, options); !values.empty())
      wishes.line.settings.emplace_back(setting.key, values.back());
  }
  return wishes;
}

// Of the entries NAME=VALUE after `prefix`, keeps the last of each name, in the place of the first.
void keep_latest(Words& entries, std::string_view prefix) {
  const auto name_of = [&](const std::string& entry) {
    return entry.substr(0, entry.find('=', prefix.size()));
  };
  Words kept;
  for (std::string& entry : entries) {
    const auto earlier =
        entry.starts_with(prefix) ? std::ranges::find(kept, name_of(entry), name_of) : kept.end();
    (earlier != kept.end() ? *earlier : kept.emplace_back()) = std::move(entry);
  }
  entries = std::move(kept);
}

sbatch::Site site_for(const Reading& reading) {
  const Place& place = chosen_place(reading.launch.places);
  if (!reading.values_of("--ports").empty())
    throw UsageError("--ports does not go with a batch script", "let the script choose its ports");
  if (place.name == slurm::kName) {
    if (uses_workers(reading.launch.places))
      throw UsageError("a batch script is a job of its own, which no worker can run",
                       "add --workers 0");
    for (const char* flag : {"--gpus", "--gpu-memory"}) {
      if (reading.values_of(flag).empty()) continue;
      throw UsageError(fmt::format("on Slurm, {} does not go with a batch script", flag),
                       "ask Slurm in its own words, as in --sbatch=--gres=gpu:1");
    }
    return sbatch::Site::kOwnJob;
  }
  if (place.is_queue) {
    throw UsageError(fmt::format("a batch script cannot run on {}", place.title),
                     "use --on slurm, or --on local");
  }
  return reading.launch.places.allocation.job.empty() ? sbatch::Site::kWorkstation
                                                      : sbatch::Site::kAllocation;
}

std::vector<SourceLaunch> read_script(const Reading& reading, Diagnostics& diagnostics) {
  LaunchOptions launch = reading.launch;
  Words& options = launch.format_options;
  if (reading.values_of(kSubmitDirOption).empty()) {
    const std::string home = os::real_path(os::parent_of(reading.file));
    options.push_back(
        fmt::format("{}={}", kSubmitDirOption, os::relative_path(os::real_path("."), home)));
  }
  sbatch::Script script = sbatch::read_script_file(reading.file);
  if (!reading.is_handed_over) {
    for (const auto& [name, value] : sbatch::option_variables())
      options.push_back(fmt::format("{}={}={}", kVariableOption, name, value));
    for (const auto& [name, value] : sbatch::settings_among(os::environment(), script))
      options.push_back(fmt::format("{}={}={}", kSettingOption, name, value));
  }
  for (const std::string_view option : {kVariableOption, kSettingOption})
    keep_latest(options, fmt::format("{}=", option));
  keep_latest(launch.overrides, "");

  sbatch::Wishes wishes = wishes_in(reading.file, options, launch.overrides);
  if (!reading.only_finds_run) wishes.site = site_for(reading);
  sbatch::Batch batch(std::move(script), std::move(wishes), diagnostics);
  sbatch::review(batch, reading.is_dry_run, diagnostics);
  std::vector<SourceLaunch> launches;
  launches.push_back({sbatch::source_of(std::move(batch), diagnostics), launch});
  return launches;
}

void compare_with_script(RunView& view, bool quietly) {
  compare_with_file(
      view, quietly, [&](const std::string& file, const Words& params, Diagnostics& diagnostics) {
        Words options = view.run().format_options;
        for (std::string& option : options) option = require_secrets(std::move(option));
        return sbatch::source_of(
            {sbatch::read_script_file(file), wishes_in(file, options, params), diagnostics},
            diagnostics);
      });
}

[[noreturn]] void refuse_direct_call() {
  throw UsageError("only Muster itself runs this command", "try 'muster run job.sh'");
}

Exit batch_job_command(const Words& words) {
  const auto task_folder = os::variable("MUSTER_DIR");
  if (words.size() < 4 || words[1] != "--" || !task_folder) refuse_direct_call();
  return static_cast<Exit>(sbatch::run_script(sbatch::decode_script_order(words[0]),
                                              {words.begin() + 2, words.end()}, *task_folder));
}

Exit stand_in_command(const Words& words) {
  if (words.size() < 2) refuse_direct_call();
  const auto stand_in =
      words[0] == "srun" ? sbatch::stand_in_for_srun : sbatch::stand_in_for_scontrol;
  return static_cast<Exit>(stand_in(words[1], {words.begin() + 2, words.end()}));
}

}  // namespace

Format sbatch_format() {
  return {.name = "sbatch",
          .title = "a batch script",
          .recognises = sbatch::is_batch_script,
          .read = read_script,
          .flags = {{kSbatchFlag, "OPTIONS",
                     "What sbatch's command line would say: --sbatch=--array=0-3"}},
          .takes_setting_flags = true,
          .takes_arguments = true,
          .commands = {{sbatch::kStarterCommand, batch_job_command},
                       {sbatch::kStandInCommand, stand_in_command}},
          .refresh = compare_with_script,
          .advice_wording = sbatch::in_directives};
}

}  // namespace muster::cli
