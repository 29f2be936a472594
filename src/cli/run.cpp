#include <unistd.h>

#include <csignal>

#include "base/errors.h"
#include "base/secrets.h"
#include "base/strings.h"
#include "cli/commands.h"
#include "cli/detach.h"
#include "cli/formats.h"
#include "cli/notifying_report.h"
#include "cli/run_hand_over.h"
#include "cli/run_options.h"
#include "cli/run_request.h"
#include "cli/status.h"
#include "engine/launch.h"
#include "engine/read/run_advice.h"
#include "formats/native/source.h"
#include "os/events.h"
#include "os/path.h"
#include "os/process.h"
#include "places/table/table.h"
#include "probe/provenance/record.h"
#include "view/advice/run_advice_report.h"
#include "view/progress/progress_report.h"
#include "view/progress/task_list.h"

namespace muster::cli {
namespace {

// `muster run RUN` stands for the campaign file and the -p options of that run's last launch.
void resume_folder(RunOptions& options) {
  const RunFolder folder(options.file);
  RunRecord run = StoreReader::open(folder).run();
  for (Words* words : {&run.overrides, &run.format_options}) {
    for (std::string& word : *words) word = require_secrets(std::move(word));
  }
  if (run.campaign_file.empty()) {
    throw UsageError(fmt::format("the run in {} has no campaign file", folder.shown()),
                     "repeat the command that started it");
  }
  options.file = os::short_path(os::normal_path(os::join_path(folder.path(), run.campaign_file)));
  options.dir = options.dir.value_or(folder.path());
  const Place* place = options.chose_place ? nullptr : place_of_last_launch(run.place);
  if (place != nullptr) choose_place(place->is_allocation ? this_machine() : *place, options);
  Words& overrides = options.launch.overrides;
  overrides.insert(overrides.begin(), run.overrides.begin(), run.overrides.end());
  Words& flags = options.launch.format_options;
  flags.insert(flags.begin(), run.format_options.begin(), run.format_options.end());
}

std::vector<SourceLaunch> read_launches(RunOptions& options, Diagnostics& diagnostics) {
  std::vector<SourceLaunch> launches;
  if (options.one_liner) {
    options.launch.format = all_formats().front().name;
    launches.push_back({native::read_one_liner(*options.one_liner, diagnostics), options.launch});
    return launches;
  }
  launches = read_any_format({options.file, options.launch, options.defaults, options.dry_run,
                              options.chose_limits, false, options.is_handed_over},
                             diagnostics);
  for (SourceLaunch& one : launches)
    one.options.campaign_file = os::join_path(one.source->home(), os::name_of(options.file));
  return launches;
}

RunFolder choose_folder(const RunOptions& options, const SourceLaunch& one) {
  if (one.own_folder && !options.dir) return RunFolder(one.own_folder(options.is_new));
  const TaskSource& source = *one.source;
  const RunFolder folder =
      options.dir ? RunFolder(*options.dir) : current_run(source.home(), source.name());
  if (os::exists(folder.path()) && !os::is_folder(folder.path())) {
    throw UsageError(fmt::format("'{}' is a file, and cannot be the run folder", folder.shown()),
                     "choose another with --dir");
  }
  return options.is_new ? fresh_run_beside(folder) : folder;
}

RunRecord last_launch_in(const RunFolder& folder) {
  try {
    return folder.exists() ? StoreReader::open(folder).run() : RunRecord();
  } catch (const Error&) {
    return {};  // The launch tells what is wrong with the run, and --new gets round it.
  }
}

// Without --on, a run stays on the cluster where it ran, and else fills the allocation that it is
// started in. Gives whether that changes anything.
bool settle_place(RunOptions& options, const SourceLaunch& one) {
  RunOptions present = options;
  present.is_new = false;
  const RunRecord last = last_launch_in(choose_folder(present, one));
  const PlaceOptions& places = options.launch.places;
  const std::pair before(&chosen_place(places), places.worker_words);

  const Place* place = options.chose_place ? nullptr : place_of_last_launch(last.place);
  if (place == nullptr || !place->is_queue || place->is_allocation) place = before.first;
  const Place* allocation = find_place(places.allocation.place);
  if (!options.chose_place && place == &this_machine() && allocation != nullptr &&
      format_of({.format = one.options.format}).fills_allocations)
    place = allocation;
  go_on_at(*place, place->name == last.place ? last.workers : Words(), options);
  return before != std::pair(place, places.worker_words);
}

// Prints a few findings, if a sample of the tasks has any.
void print_advice(const RunFolder& folder, Duration launch_time) {
  constexpr int64_t kTracesPerStep = 50;
  constexpr size_t kMostFindings = 3;
  if (launch_time < std::chrono::seconds(10)) return;  // No task ran long enough to be judged.
  RunView view(folder);
  const RunAdvice advice =
      advise_on_run(view, {}, kTracesPerStep, format_of(view.run()).advice_wording);
  print_message(run_finding_lines(advice, kMostFindings, Style::of(STDERR_FILENO)));
}

void require_program_of(const Place& place) {
  if (place.program.empty() || os::find_program(place.program, os::search_path(), ".")) return;
  throw UsageError(
      fmt::format("'{}' is not on the PATH", place.program),
      fmt::format("run this on a machine from which {} takes jobs, or here with --on {}",
                  place.title, this_machine().name));
}

// The tasks of several launches make one list.
void dry_run(const std::vector<SourceLaunch>& launches, const RunOptions& options,
             Diagnostics diagnostics) {
  ProgressReport report(options.quiet);
  Output output;
  std::optional<JsonTaskList> json;
  Words all_submissions;
  for (const SourceLaunch& one : launches) {
    const auto& source = one.source;
    const RunFolder folder = choose_folder(options, one);
    if (options.json && !json)
      json.emplace(source->name(), folder.path(), latest_note(folder.path()), output);
    TextTaskList list(source->home(), Style::of(STDOUT_FILENO), output);
    const Words submissions =
        rehearse(*source, folder, one.options, std::exchange(diagnostics, {}), report,
                 [&](const TaskView& task) { json ? json->add(task) : list.add(task); });
    all_submissions.insert(all_submissions.end(), submissions.begin(), submissions.end());
    if (json) continue;
    for (const std::string& submission : submissions) output.write("\n" + submission);
    output.flush();
    report.note(fmt::format("dry run: {} of {} would run in {}",
                            with_commas(list.counts()[State::kPending]),
                            count_of(list.counts().total(), "task"), folder.shown()));
    if (const auto runner = RunLock::holder(folder); runner && !runner->inbox.empty())
      report.note(fmt::format("they would go to the run's runner ({})", runner->describe()));
  }
  if (json) json->finish(all_submissions);
  output.flush();
}

// The launch that a runner is at: its own, and then each that it has been fed.
struct PresentLaunch {
  RunOptions options;
  std::function<SourceLaunch::Conclusion()> conclude;
  std::shared_ptr<TaskSource> source;  // Kept for `conclude`.
};

NextLaunch read_request(const std::string& request, PresentLaunch& present) {
  RunOptions options = options_for_request(request, present.options);
  const auto content = [&] {
    return os::is_regular(options.file) ? os::read_file(options.file) : std::nullopt;
  };
  const auto before = content();
  Diagnostics diagnostics;
  Diagnostics same;
  std::vector<SourceLaunch> launches = read_launches(options, diagnostics);
  std::vector<SourceLaunch> to_check = read_launches(options, same);
  diagnostics.throw_if_errors();
  if (content() != before || launches.size() != 1 || to_check.size() != 1)
    throw UsageError("the file has changed while it was read", "run the same command again");
  SourceLaunch& one = launches.front();
  const PresentLaunch next{std::move(options), one.conclude, std::move(one.source)};
  return {next.source, std::move(to_check.front().source), std::move(one.options),
          std::move(diagnostics), [&present, next] { present = next; }};
}

RunEnd run_to_end(const SourceLaunch& one, const RunFolder& folder, const RunOptions& options,
                  Diagnostics diagnostics, const std::function<void()>& on_began) {
  NotifyingReport report(options.quiet, on_began, options.defaults.notify);
  const Instant began = os::now();
  PresentLaunch present{options, one.conclude};
  RunEnd end = report.tell_end_of([&] {
    return launch(*one.source, folder, one.options, std::move(diagnostics), report,
                  [&](const std::string& request) { return read_request(request, present); });
  });
  if (end != RunEnd::kInterrupted) {
    if (!options.quiet) print_advice(folder, os::now() - began);
    if (present.conclude) {
      const SourceLaunch::Conclusion conclusion = present.conclude();
      if (!options.json) print_output(conclusion.output);
      if (conclusion.is_incomplete) end = RunEnd::kIncomplete;
    }
  }
  if (options.json && !options.detach) {
    RunView view(folder);
    print_status_json(view, {});
  }
  return end;
}

// Hands the tasks to the run's runner, or else becomes that.
Exit feed_or_run(SourceLaunch& one, bool is_last, RunOptions& options, Diagnostics diagnostics,
                 Detacher& detacher) {
  constexpr int kMostTries = 5;  // Another command may take the run between a look and the launch.
  for (int tries = 1;; ++tries) {
    const RunFolder folder = choose_folder(options, one);
    std::function<void()> on_began;
    if (detacher.is_awaited()) on_began = [&] { detacher.let_go(folder); };
    // A file's next benchmark must not start beside this one, so that is waited for in any case.
    const auto after = [&] {
      if (on_began) is_last ? print_output(os::short_path(folder.path()) + "\n") : on_began();
      return !options.detach || !is_last;
    };
    if (const auto status =
            options.is_new ? std::nullopt : hand_over(folder, one.options, options, after))
      return *status;
    require_program_of(chosen_place(options.launch.places));
    try {
      return status_of(run_to_end(one, folder, options, diagnostics, on_began));
    } catch (const RunInUse& error) {
      const auto holder = RunLock::holder(folder);
      if (holder && holder->inbox.empty()) {
        throw RunInUse(error.what(),
                       "that process takes no tasks: it is another command, or a runner of an "
                       "earlier release; wait for it, or start a separate run with --new");
      }
      if (tries == kMostTries) throw;
    }
    // A source serves one launch.
    for (SourceLaunch& fresh : read_launches(options, diagnostics = {})) {
      if (fresh.source->name() == one.source->name()) one = std::move(fresh);
    }
  }
}

}  // namespace

Exit run_command(const Words& words) {
  const Timestamp asked_at = os::wall_clock();
  RunOptions options = parse_run_options(words);
  options.launch.asked_at = asked_at;
  Diagnostics diagnostics;
  if (RunFolder(options.file).exists() && !options.one_liner) resume_folder(options);
  std::vector<SourceLaunch> launches = read_launches(options, diagnostics);
  // What a file means, and what is a mistake in it, may depend on the place.
  if (!launches.empty() && launches.front().source && settle_place(options, launches.front()))
    launches = read_launches(options, diagnostics = {});
  diagnostics.throw_if_errors();
  check_workers(options);
  if (launches.size() > 1 && options.dir) {
    throw UsageError("--dir names one run, and the file has several benchmarks",
                     "choose one with --only-bench");
  }
  if (options.dry_run) {
    dry_run(launches, options, std::move(diagnostics));
    return Exit::kSuccess;
  }

  // A dropped connection must not stop the campaign.
  std::signal(SIGHUP, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  Detacher detacher;
  if (const auto status = options.detach ? detacher.split() : std::nullopt) return *status;
  Exit status = Exit::kSuccess;
  for (SourceLaunch& one : launches) {
    const Exit end = feed_or_run(one, &one == &launches.back(), options,
                                 std::exchange(diagnostics, {}), detacher);
    if (end != Exit::kSuccess && end != Exit::kTaskFailed) return end;
    if (end != Exit::kSuccess) status = end;
  }
  return status;
}

}  // namespace muster::cli
