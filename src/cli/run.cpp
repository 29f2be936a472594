#include <unistd.h>

#include <csignal>

#include "base/errors.h"
#include "base/strings.h"
#include "cli/commands.h"
#include "cli/detach.h"
#include "cli/formats.h"
#include "cli/run_options.h"
#include "cli/status.h"
#include "engine/launch.h"
#include "engine/run_advice.h"
#include "formats/native/source.h"
#include "os/events.h"
#include "os/path.h"
#include "os/process.h"
#include "report/progress_report.h"
#include "report/run_advice_report.h"
#include "report/task_list.h"

namespace muster::cli {
namespace {

// `muster run RUN` stands for the campaign file and the -p options of that run's last launch.
void resume_folder(RunOptions& options) {
  const RunFolder folder(options.file);
  const RunRecord run = StoreReader::open(folder).run();
  if (run.campaign_file.empty()) {
    throw UsageError(fmt::format("the run in {} has no campaign file", folder.shown()),
                     "repeat the command that started it");
  }
  options.file = os::short_path(os::normal_path(os::join_path(folder.path(), run.campaign_file)));
  options.dir = options.dir.value_or(folder.path());
  if (!options.chose_place) choose_place(parse_place(run.place).value_or(Place::kLocal), options);
  Words& overrides = options.launch.overrides;
  overrides.insert(overrides.begin(), run.overrides.begin(), run.overrides.end());
  Words& flags = options.launch.format_options;
  flags.insert(flags.begin(), run.format_options.begin(), run.format_options.end());
}

std::unique_ptr<TaskSource> read_source(RunOptions& options, Diagnostics& diagnostics) {
  if (options.one_liner) return native::read_one_liner(*options.one_liner, diagnostics);
  if (RunFolder(options.file).exists()) resume_folder(options);
  auto source = read_any_format(
      {options.file, options.launch, options.defaults, options.dry_run, options.chose_limits},
      diagnostics);
  options.launch.campaign_file = os::join_path(source->home(), os::name_of(options.file));
  return source;
}

RunFolder choose_folder(const RunOptions& options, const TaskSource& source) {
  if (const auto own = source.own_run_folder(options.is_new); own && !options.dir)
    return RunFolder(*own);
  const RunFolder folder =
      options.dir ? RunFolder(*options.dir) : current_run(source.home(), source.name());
  if (os::exists(folder.path()) && !os::is_folder(folder.path())) {
    throw UsageError(fmt::format("'{}' is a file, and cannot be the run folder", folder.shown()),
                     "choose another with --dir");
  }
  return options.is_new ? fresh_run_beside(folder) : folder;
}

// A few lines, from a sample of the tasks, and only if there is something to say.
void print_advice(const RunFolder& folder, Duration launch_time) {
  constexpr int64_t kMostTracesPerStep = 50;
  constexpr size_t kMostFindings = 3;
  if (launch_time < std::chrono::seconds(10)) return;  // Nothing in it was long enough to judge.
  RunView view(folder);
  print_message(run_finding_lines(advise_on_run(view, {}, kMostTracesPerStep), kMostFindings,
                                  Style::of(STDERR_FILENO)));
}

void require_cluster(Place place) {
  if (place == Place::kLocal) return;
  const std::string command = make_cluster(place)->submit_command();
  if (os::find_program(command, os::search_path(), ".")) return;
  throw UsageError(fmt::format("'{}' is not on the PATH", command),
                   fmt::format("run this on a machine from which {} takes jobs", title_of(place)));
}

Exit dry_run(TaskSource& source, const RunFolder& folder, const RunOptions& options,
             const Diagnostics& diagnostics) {
  ProgressReport report(options.quiet);
  Output output;
  if (options.json) {
    JsonTaskList list(source.name(), folder.path(), output);
    list.finish(rehearse(source, folder, options.launch, diagnostics, report,
                         [&](const TaskView& task) { list.add(task); }));
    output.flush();
  } else {
    TextTaskList list(source.home(), Style::of(STDOUT_FILENO), output);
    const Words submissions = rehearse(source, folder, options.launch, diagnostics, report,
                                       [&](const TaskView& task) { list.add(task); });
    for (const std::string& submission : submissions) output.write("\n" + submission);
    output.flush();
    report.note(fmt::format("dry run: {} of {} would run in {}",
                            with_commas(list.counts()[State::kPending]),
                            count_of(list.counts().total(), "task"), folder.shown()));
  }
  return Exit::kSuccess;
}

}  // namespace

Exit run_command(const Words& words) {
  RunOptions options = parse_run_options(words);
  Diagnostics diagnostics;
  const std::unique_ptr<TaskSource> source = read_source(options, diagnostics);
  diagnostics.throw_if_errors();
  const RunFolder folder = choose_folder(options, *source);
  if (options.dry_run) return dry_run(*source, folder, options, diagnostics);

  require_cluster(options.launch.capacity.place);
  // A dropped connection must not stop the campaign.
  std::signal(SIGHUP, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  Detacher detacher;
  std::function<void()> on_began;
  if (options.detach) {
    if (const auto status = detacher.split()) return *status;
    on_began = [&] { detacher.let_go(folder); };
  }
  ProgressReport report(options.quiet, on_began);
  const Instant began = os::now();
  const RunEnd end = launch(*source, folder, options.launch, std::move(diagnostics), report);

  if (!options.quiet && end != RunEnd::kInterrupted) print_advice(folder, os::now() - began);
  if (options.json && !options.detach) {
    RunView view(folder);
    print_status_json(view, {});
  }
  if (end == RunEnd::kInterrupted) return Exit::kInterrupted;
  return end == RunEnd::kSucceeded ? Exit::kSuccess : Exit::kTaskFailed;
}

}  // namespace muster::cli
