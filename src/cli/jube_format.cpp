#include "cli/jube_format.h"

#include "base/errors.h"
#include "cli/jube/common.h"
#include "cli/jube/results.h"
#include "formats/jube/results/stored_runs.h"
#include "formats/jube/run/source.h"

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

// For commands that look for the file's run: that of its first benchmark.
std::unique_ptr<TaskSource> read_first(const Reading& reading, Diagnostics&) {
  Diagnostics told_by_run;
  return std::make_unique<jube::Source>(
      jube::configure(reading.file, choices_of(reading), told_by_run).front(),
      jube::SourceOptions{.is_dry_run = reading.is_dry_run, .takes_any_tags = true});
}

}  // namespace

Format jube_format() {
  return {.name = "jube",
          .title = "a JUBE definition",
          .flags = {{"--tag", "A,B", "Tags to set"},
                    {"--include-path", "DIR", "A folder with included files"},
                    {"--only-bench", "NAME", "Only this benchmark of the file"}},
          .recognises = jube::is_definition,
          .read = read_first};
}

std::vector<SourceLaunch> read_jube_launches(const Reading& reading, Diagnostics& diagnostics) {
  const jube::Choices choices = choices_of(reading);
  // Benchmarks must not disturb each other. A cluster sees to that itself.
  const bool follows_procs =
      !reading.chose_limits && reading.launch.capacity.place == Place::kLocal;
  std::vector<SourceLaunch> launches;
  for (jube::Configuration& configuration :
       jube_cli::read_definition(reading.file, choices, diagnostics)) {
    LaunchOptions options = reading.launch;
    options.format_options = jube_cli::flags_for(choices, configuration.benchmark.get("name"));
    if (follows_procs) {
      options.capacity.cpus.reset();
      options.capacity.tasks =
          jube::most_procs(jube::read_benchmark(configuration.benchmark, diagnostics));
    }
    launches.push_back(
        {std::make_unique<jube::Source>(std::move(configuration),
                                        jube::SourceOptions{reading.is_dry_run, follows_procs}),
         std::move(options)});
  }
  return launches;
}

JubeConclusion conclude_jube_launch(TaskSource& source) {
  auto& benchmark = dynamic_cast<jube::Source&>(source);
  const jube::Run& run = benchmark.run();
  jube::publish(run);
  const Diagnostics problems = benchmark.take_problems();
  jube_cli::print_warnings(problems);
  return {jube_cli::results_of(run, jube_cli::analyse_anew(run)), problems.has_errors()};
}

}  // namespace muster::cli
