#include <unistd.h>

#include <csignal>

#include "base/errors.h"
#include "base/secrets.h"
#include "base/strings.h"
#include "cli/commands.h"
#include "cli/detach.h"
#include "cli/formats.h"
#include "cli/run_options.h"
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

// The workers of the last launch stand, as far as the command line is silent on them.
void go_on_at(const Place& place, const RunRecord& last, RunOptions& options) {
  if (place.name == last.place && !options.chose_bundles) {
    Words words = last.workers;
    std::erase_if(words, [&](const std::string& word) {
      return std::ranges::any_of(options.worker_words, [&](const std::string& given) {
        return given.starts_with(word.substr(0, word.find('=') + 1));
      });
    });
    options.worker_words.insert(options.worker_words.begin(), words.begin(), words.end());
  }
  choose_place(place, options);
}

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
  launches = read_any_format(
      {options.file, options.launch, options.defaults, options.dry_run, options.chose_limits},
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
  go_on_at(*place, last, options);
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
  }
  if (json) json->finish(all_submissions);
  output.flush();
}

RunEnd run_to_end(const SourceLaunch& one, const RunFolder& folder, const RunOptions& options,
                  Diagnostics diagnostics, const std::function<void()>& on_began) {
  ProgressReport report(options.quiet, on_began);
  const Instant began = os::now();
  RunEnd end = launch(*one.source, folder, one.options, std::move(diagnostics), report);
  if (end != RunEnd::kInterrupted) {
    if (!options.quiet) print_advice(folder, os::now() - began);
    if (one.conclude) {
      const SourceLaunch::Conclusion conclusion = one.conclude();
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

}  // namespace

Exit run_command(const Words& words) {
  RunOptions options = parse_run_options(words);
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

  const RunFolder first = choose_folder(options, launches.front());
  require_program_of(chosen_place(options.launch.places));
  // A dropped connection must not stop the campaign.
  std::signal(SIGHUP, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  Detacher detacher;
  std::function<void()> on_began;
  if (options.detach) {
    if (const auto status = detacher.split()) return *status;
    on_began = [&] { detacher.let_go(first); };
  }
  Exit status = Exit::kSuccess;
  for (const SourceLaunch& one : launches) {
    const RunFolder folder = &one == launches.data() ? first : choose_folder(options, one);
    const RunEnd end = run_to_end(one, folder, options, std::exchange(diagnostics, {}),
                                  std::exchange(on_began, nullptr));
    if (end == RunEnd::kInterrupted) return Exit::kInterrupted;
    if (end != RunEnd::kSucceeded) status = Exit::kTaskFailed;
  }
  return status;
}

}  // namespace muster::cli
