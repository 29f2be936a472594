// `jube run` and `jube continue`: one launch of the engine, which does not wait for held tasks.
#include "formats/jube/run/run.h"

#include <unistd.h>

#include <csignal>

#include "base/errors.h"
#include "cli/jube/common.h"
#include "cli/jube/pass_report.h"
#include "cli/jube/results.h"
#include "cli/jube/subcommands.h"
#include "engine/launch.h"
#include "formats/jube/results/stored_runs.h"
#include "formats/jube/results/tables.h"
#include "formats/jube/run/layout.h"
#include "formats/jube/run/source.h"
#include "os/file.h"
#include "os/path.h"
#include "os/terminal.h"
#include "store/store_reader.h"
#include "view/text/output.h"

namespace muster::cli::jube_cli {
namespace {

using namespace jube;

constexpr int kInterrupted = 130;
constexpr Duration kGrace = std::chrono::seconds(5);

std::string heading_of(const Run& run) {
  return boxed(fmt::format("benchmark: {}\nid: {}\n\n{}", run.benchmark().name, run.context().id(),
                           run.benchmark().comment));
}

std::string table_of_steps(const Run& run) {
  TextRows rows = {{"stepname", "all", "open", "wait", "error", "done"}};
  const std::vector<StepCounts> steps = count_workpackages(run);
  for (size_t step = 0; step < steps.size(); ++step) {
    const StepCounts& counts = steps[step];
    Words& row = rows.emplace_back(Words{run.benchmark().steps[step].name});
    for (const int64_t count :
         {counts.all(), counts.open, counts.waiting, counts.failed, counts.done}) {
      row.push_back(std::to_string(count));
    }
  }
  return "\n\n" + lay_out(rows, {.indent = 2});
}

std::string further_commands(const Run& run, bool is_finished) {
  const std::string& dir = run.context().run_dir;
  const std::string handle = os::short_path(os::parent_of(dir));
  std::string text = "\n>>>> Benchmark information and further useful commands:\n";
  const auto add = [&](std::string_view label, const std::string& value) {
    text += fmt::format(">>>> {:>8}: {}\n", label, value);
  };
  add("id", std::to_string(run.context().id()));
  add("handle", handle);
  add("dir", os::short_path(dir));
  for (const std::string_view command : {"continue", "analyse", "result", "info", "log"}) {
    if (command != "continue" || !is_finished)
      add(command, fmt::format("jube {} {} --id {}", command, handle, run.context().id()));
  }
  return text + kRule;
}

// `options` says how `muster run` could read the definition again.
int make_pass(std::unique_ptr<Run> started, LaunchOptions options, const std::string& command,
              const Given& given) {
  const std::vector<int64_t> jobs = given.numbers("jobs");
  options.capacity.tasks = jobs.empty() ? most_procs(started->benchmark())
                                        : std::clamp<int64_t>(jobs.back(), 1, INT32_MAX);
  options.grace = kGrace;
  options.format = "jube";
  options.runs_failed_again = false;
  options.waits_for_held = false;
  const RunFolder folder(started->context().run_dir);
  Source source(std::move(started), {.follows_procs = jobs.empty(),
                                     .errors = {.retries = false, .stops = given.has("exit")}});
  Run& run = source.run();

  print_output(heading_of(run));
  add_to_log(folder.path(), command, heading_of(run));
  std::signal(SIGHUP, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  PassReport report(folder.path(),
                    {command, !given.has("hide-animation") && os::is_terminal(STDERR_FILENO),
                     given.has("verbose")});
  if (launch(source, folder, std::move(options), {}, report) == RunEnd::kInterrupted)
    return kInterrupted;
  publish(run);

  const Diagnostics problems = source.take_problems();
  print_warnings(problems);
  const std::string status = status_of(run);
  const std::string summary = table_of_steps(run) + further_commands(run, status == "FINISHED");
  add_to_log(folder.path(), command, problems.render() + summary);
  print_output(summary);
  const bool has_failure = std::ranges::any_of(
      count_workpackages(run), [](const StepCounts& counts) { return counts.failed > 0; });
  if (problems.has_errors() || (has_failure && given.has("exit"))) return 1;

  if (given.has("analyse") || given.has("result")) {
    print_output(">>> Start analyse\n");
    const Analysis analysis = analyse_anew(run);
    print_output(">>> Analyse finished\n");
    if (given.has("result")) print_output(results_of(run, analysis));
  }
  return 0;
}

LaunchOptions earlier_options(const std::string& dir) {
  try {
    const RunRecord earlier = StoreReader::open(RunFolder(dir)).run();
    if (earlier.campaign_file.empty()) return {};
    return {.campaign_file = os::normal_path(os::join_path(dir, earlier.campaign_file)),
            .format_options = earlier.format_options};
  } catch (const Error&) {
    return {};  // The launch makes or mends the store.
  }
}

// Another `jube run` may take the next id first.
std::unique_ptr<Run> start_run(const Configuration& configuration, std::optional<int64_t> id,
                               const Given& given) {
  const auto chosen = given.one("outpath");
  const std::string outpath = chosen ? os::real_path(*chosen) : outpath_of(configuration);
  for (;;) {
    const std::string dir = id ? run_dir_in(outpath, *id) : next_run_dir_in(outpath);
    if (id && os::exists(dir)) {
      throw UsageError(fmt::format("there is already a run in {}", os::short_path(dir)),
                       "choose another id, or remove it with 'jube remove'");
    }
    Diagnostics diagnostics;
    auto run = Run::begin(configuration, dir, diagnostics);
    if (const auto comment = given.one("comment")) run->set_comment(*comment);
    if (given.has("debug")) {
      run->scratch_graph().make_all_children(diagnostics);
      run->graph().warn_of_empty_steps(diagnostics);
    } else if (!run->claim_folder()) {
      continue;
    }
    print_warnings(diagnostics);
    return run;
  }
}

}  // namespace

int run_benchmarks(const Given& given) {
  if (given.operands().empty()) {
    throw UsageError("there is no file to run",
                     "name it before the options: jube run bench.yaml --tag a b");
  }
  const Choices choices = choices_of(given);
  const std::vector<int64_t> ids = given.numbers("id");
  given.numbers("jobs");
  size_t started = 0;
  for (const std::string& file : given.operands()) {
    Diagnostics diagnostics;
    const std::vector<Configuration> configurations = read_definition(file, choices, diagnostics);
    print_warnings(diagnostics);
    for (const Configuration& configuration : configurations) {
      auto run = start_run(
          configuration, started < ids.size() ? std::optional(ids[started]) : std::nullopt, given);
      ++started;
      if (given.has("debug")) {
        print_output(heading_of(*run) + table_of_steps(*run));
        continue;
      }
      add_to_log(run->context().run_dir, "parse",
                 fmt::format("read {}\n{}", os::real_path(file), diagnostics.render()));
      LaunchOptions options{
          .campaign_file = os::join_path(os::real_path(os::parent_of(file)), os::name_of(file)),
          .format_options = flags_for(choices, run->benchmark().name)};
      if (const int status = make_pass(std::move(run), std::move(options), "run", given))
        return status;
    }
  }
  return 0;
}

int continue_runs(const Given& given) {
  for (const std::string& dir : selected_runs(outpath_in(given.operands()), given)) {
    if (const int status = make_pass(open_own_run(dir), earlier_options(dir), "continue", given))
      return status;
  }
  return 0;
}

}  // namespace muster::cli::jube_cli
