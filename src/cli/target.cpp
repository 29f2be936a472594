#include "cli/target.h"

#include <algorithm>

#include "base/errors.h"
#include "base/strings.h"
#include "cli/formats.h"
#include "os/folder_entries.h"
#include "os/path.h"
#include "store/run_index.h"

namespace muster::cli {
namespace {

bool looks_like_ids(const std::string& word) {
  return !word.empty() && word.find_first_not_of("0123456789,-") == std::string::npos &&
         !RunFolder(word).exists();
}

RunFolder latest_run() {
  if (RunFolder here("."); here.exists()) return here;
  const auto latest = latest_run_in("runs");
  if (!latest) {
    throw UsageError("there is no run under ./runs",
                     "name a run folder or its campaign file, or start one with 'muster run'; "
                     "'muster runs' lists those elsewhere");
  }
  return *latest;
}

RunFolder run_of_campaign(const std::string& path) {
  RunFolder run = current_run(os::parent_of(path), os::stem_of(path));
  try {
    Diagnostics unimportant;
    const auto launches = read_any_format(
        {.file = path, .defaults = read_defaults(), .is_dry_run = true, .only_finds_run = true},
        unimportant);
    const SourceLaunch& first = launches.front();
    run = first.own_folder ? RunFolder(first.own_folder(false))
                           : current_run(first.source->home(), first.source->name());
  } catch (const InputError&) {
    if (!run.exists()) throw;  // A half-edited file still leads to the run of its name.
  }
  if (!run.exists()) {
    throw UsageError(fmt::format("'{}' has no run in {}", path, run.shown()),
                     "start it with 'muster run'; if it ran with --dir, name that folder");
  }
  return run;
}

}  // namespace

RunFolder find_run(const std::string& word) {
  if (os::exists(word) && !os::is_folder(word)) return run_of_campaign(word);
  if (RunFolder named(word); named.exists()) return named;
  if (RunFolder under_runs("runs/" + word); under_runs.exists()) return under_runs;
  for (const std::string& folder : {word, word + "/runs"}) {
    if (const auto latest = latest_run_in(folder)) return *latest;
  }
  for (const RunFolder& known : known_runs()) {
    if (os::name_of(known.path()) != word) continue;
    throw UsageError(
        fmt::format("there is no run '{}' here", word),
        fmt::format("there is one in {}; 'muster runs' lists them all", known.shown()));
  }
  Words runs;
  for (const std::string& name : os::list_folder("runs", 100)) runs.push_back("runs/" + name);
  throw UsageError(fmt::format("'{}' is neither a run folder nor a campaign file", word),
                   runs.empty() ? "start a run with 'muster run'" : suggest(word, runs));
}

void add_selection_options(Arguments& arguments, SelectionText& text) {
  arguments.heading("Selecting tasks");
  arguments.repeated("--steps", "A,B", text.steps, "Tasks of these steps");
  arguments.repeated("--state", "A,B", text.states, "Tasks in these states, or 'stale'");
  arguments.option("--where", "EXPR", text.where, "Tasks for which this holds: 'lr > 0.01'");
}

Target parse_target(Arguments& arguments, const Words& words) {
  SelectionText text;
  add_selection_options(arguments, text);
  text.ids = arguments.parse(words);
  return find_target(std::move(text));
}

Targets parse_targets(Arguments& arguments, const Words& words) {
  SelectionText text;
  add_selection_options(arguments, text);
  const Words rest = arguments.parse(words);
  const auto ids = std::ranges::find_if(rest, looks_like_ids);
  text.ids.assign(ids, rest.end());
  if (const auto late = std::find_if_not(ids, rest.end(), looks_like_ids);
      late != rest.end() && (os::exists(*late) || RunFolder("runs/" + *late).exists())) {
    throw UsageError(
        fmt::format("the run '{}' comes after an id", *late),
        "ids come last, and count in every run; --where can tell runs apart by muster.run");
  }
  Targets targets{.selection = Selection(text)};
  std::transform(rest.begin(), ids, std::back_inserter(targets.folders), find_run);
  if (targets.folders.empty()) targets.folders.push_back(latest_run());
  return targets;
}

bool has_run(const std::string& campaign_file) {
  return current_run(os::parent_of(campaign_file), os::stem_of(campaign_file)).exists();
}

Target find_target(SelectionText text) {
  std::optional<std::string> run;
  if (!text.ids.empty() && !looks_like_ids(text.ids.front())) {
    run = text.ids.front();
    text.ids.erase(text.ids.begin());
  }
  Selection selection(text);
  return {run ? find_run(*run) : latest_run(), std::move(selection)};
}

std::unique_ptr<RunView> open_view(const RunFolder& folder, bool quietly) {
  auto view = view_once_stored(folder);
  if (const int64_t left = view->unstored_tasks(); left > 0 && !quietly) {
    print_warning(fmt::format("{} not shown: the launch was cut off before it had stored them",
                              count_of(left, "pending task is", "pending tasks are")),
                  "'muster run' goes on with all of them");
  }
  if (const auto refresh = format_of(view->run()).refresh) refresh(*view, quietly);
  return view;
}

}  // namespace muster::cli
