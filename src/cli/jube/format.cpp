#include "cli/jube/format.h"

#include <algorithm>

#include "base/errors.h"
#include "cli/jube/common.h"
#include "cli/jube/metrics.h"
#include "cli/jube/results.h"
#include "cli/jube/subcommands.h"
#include "formats/jube/results/stored_runs.h"
#include "formats/jube/run/source.h"
#include "formats/jube/run/worker.h"
#include "os/process.h"
#include "places/table/table.h"
#include "worker/supervisor/verdict.h"

namespace muster::cli {
namespace {

jube::Choices choices_of(const Reading& reading) {
  if (!reading.launch.overrides.empty() || !reading.values_of("--metric").empty()) {
    throw UsageError(fmt::format("{} does not go with a JUBE definition",
                                 reading.launch.overrides.empty() ? "--metric" : "-p"),
                     "edit the file, or choose between its variants with --tag");
  }
  jube::Choices choices{.include_path = reading.values_of("--include-path"),
                        .only_benchmarks = reading.values_of("--only-bench")};
  for (const std::string& list : reading.values_of("--tag")) {
    for (std::string& tag : jube::split_names(list)) choices.tags.insert(std::move(tag));
  }
  return choices;
}

SourceLaunch::Conclusion conclude(jube::Source& source) {
  const jube::Run& run = source.run();
  jube::publish(run);
  const Diagnostics problems = source.take_problems();
  jube_cli::print_warnings(problems);
  return {jube_cli::results_of(run, jube_cli::analyse_anew(run)), problems.has_errors()};
}

SourceLaunch launch_of(jube::Configuration configuration, jube::SourceOptions source_options,
                       LaunchOptions options) {
  auto source = std::make_unique<jube::Source>(std::move(configuration), source_options);
  jube::Source& benchmark = *source;
  return {.source = std::move(source),
          .options = std::move(options),
          .own_folder = [&benchmark](bool is_new) { return benchmark.own_run_folder(is_new); },
          .conclude = [&benchmark] { return conclude(benchmark); }};
}

// A file may hold several benchmarks, and each has a run of its own.
std::vector<SourceLaunch> read_benchmarks(const Reading& reading, Diagnostics& diagnostics) {
  const jube::Choices choices = choices_of(reading);
  std::vector<SourceLaunch> launches;
  if (reading.only_finds_run) {
    launches.push_back(launch_of(jube::configure(reading.file, choices, diagnostics).front(),
                                 {.takes_any_tags = true}, reading.launch));
    return launches;
  }
  // Benchmarks must not disturb each other. A cluster sees to that itself.
  const bool follows_procs = !reading.chose_limits && !chosen_place(reading.launch.places).is_queue;
  for (jube::Configuration& configuration :
       jube_cli::read_definition(reading.file, choices, diagnostics)) {
    LaunchOptions options = reading.launch;
    options.format_options = jube_cli::flags_for(choices, configuration.benchmark.get("name"));
    if (follows_procs) {
      options.capacity.cpus.reset();
      options.capacity.tasks =
          jube::most_procs(jube::read_benchmark(configuration.benchmark, diagnostics));
    }
    launches.push_back(launch_of(std::move(configuration), {reading.is_dry_run, follows_procs},
                                 std::move(options)));
  }
  return launches;
}

ArchiveRules archive_rules() {
  ArchiveRules rules{.takes_small_files = true, .names_run = true};
  // The patterns in this file may be newer than those of the last launch.
  rules.run_files = {jube::configuration_path(".")};
  // What a workpackage needs to go on, with every variable that its commands have exported.
  rules.left_out = {".position", ".exports", ".command"};
  return rules;
}

Exit jube_command(const Words& words) { return static_cast<Exit>(jube_cli::dispatch(words)); }

// The starter (see model/command.h) of a workpackage. What follows "--" only shows people the
// commands.
Exit jube_workpackage_command(const Words& words) {
  const auto dir = os::variable("MUSTER_DIR");
  if (!dir) throw UsageError("only Muster itself runs this command");
  using Kind = jube::WorkEnd::Kind;
  jube::WorkEnd end;
  try {
    end = jube::work({words.begin(), std::ranges::find(words, "--")});
  } catch (const InputError& error) {
    end = {Kind::kFailed, error.diagnostics().all().front().message, 1};
  } catch (const std::exception& error) {
    end = {Kind::kFailed, error.what(), 1};
  }
  if (end.kind != Kind::kDone)
    leave_verdict(*dir, end.kind == Kind::kWaiting ? Ending::kPaused : Ending::kExited, end.reason);
  if (jube::has_background_processes()) ask_to_spare_leftovers(*dir);
  return static_cast<Exit>(end.exit_code);
}

void prepare_jube_workpackage(const Words& words) {
  if (!words.empty()) jube::prepare_to_work(words.front());
}

}  // namespace

Format jube_format() {
  return {.name = "jube",
          .title = "a JUBE definition",
          .recognises = jube::is_definition,
          .read = read_benchmarks,
          .flags = {{"--tag", "A,B", "Tags to set"},
                    {"--include-path", "DIR", "A folder with included files"},
                    {"--only-bench", "NAME", "Only this benchmark of the file"}},
          .commands = {{.name = "jube",
                        .run = jube_command,
                        .summary = "JUBE's command line",
                        .prints_own_help = true},
                       {.name = jube::kWorkerCommand,
                        .run = jube_workpackage_command,
                        .prepare_start = prepare_jube_workpackage}},
          .refresh = take_jube_patterns,
          .archive = archive_rules(),
          .clean = {.refusal = "JUBE's analysis may read any file of a workpackage again; 'muster "
                               "jube remove' removes whole runs"}};
}

}  // namespace muster::cli
