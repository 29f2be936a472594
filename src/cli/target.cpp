#include "cli/target.h"

#include <unistd.h>

#include <algorithm>

#include "base/errors.h"
#include "base/secrets.h"
#include "base/strings.h"
#include "cli/formats.h"
#include "cli/jube_metrics.h"
#include "formats/native/source.h"
#include "os/path.h"
#include "view/text/output.h"
#include "view/text/style.h"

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
                     "name a run folder or its campaign file, or start one with 'muster run'");
  }
  return *latest;
}

RunFolder run_of_campaign(const std::string& path) {
  RunFolder run = current_run(os::parent_of(path), os::stem_of(path));
  try {
    Diagnostics unimportant;
    LaunchOptions launch;
    const auto source = read_any_format({path, launch, read_defaults(), true}, unimportant);
    const auto own = source->own_run_folder(false);
    run = own ? RunFolder(*own) : current_run(source->home(), source->name());
  } catch (const InputError&) {
    if (!run.exists()) throw;  // A file that is being edited still leads to its run, if it can.
  }
  if (!run.exists()) {
    throw UsageError(fmt::format("'{}' has no run in {}", path, run.shown()),
                     "start it with 'muster run'; if it ran with --dir, name that folder");
  }
  return run;
}

RunFolder find_run(const std::string& word) {
  if (os::exists(word) && !os::is_folder(word)) return run_of_campaign(word);
  if (RunFolder named(word); named.exists()) return named;
  if (RunFolder under_runs("runs/" + word); under_runs.exists()) return under_runs;
  for (const std::string& folder : {word, word + "/runs"}) {
    if (const auto latest = latest_run_in(folder)) return *latest;
  }
  Words runs;
  for (const std::string& name : os::list_folder("runs", 100)) runs.push_back("runs/" + name);
  throw UsageError(fmt::format("'{}' is neither a run folder nor a campaign file", word),
                   runs.empty() ? "start a run with 'muster run'" : suggest(word, runs));
}

}  // namespace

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
  auto view = std::make_unique<RunView>(folder);
  if (view->run().format == "jube") take_jube_patterns(*view, quietly);
  const auto file = view->campaign_to_reread();
  if (!file) return view;

  const auto give_up = [&](const std::string& cause) {
    if (quietly) return;
    print_message(Style::of(STDERR_FILENO)
                      .warning(fmt::format("{} cannot be used as it is now ({})",
                                           os::short_path(*file), cause),
                               "metrics and staleness are those of the last launch"));
  };
  try {
    Diagnostics diagnostics;
    Words overrides = view->run().overrides;
    for (std::string& word : overrides) word = require_secrets(std::move(word));
    const auto source = native::read_campaign_file(*file, overrides, diagnostics);
    diagnostics.throw_if_errors();
    view->compare_with(*source);
  } catch (const InputError& error) {
    give_up(std::ranges::find(error.diagnostics().all(), Diagnostic::Severity::kError,
                              &Diagnostic::severity)
                ->message);
  } catch (const UsageError& error) {
    give_up(error.what());
  }
  return view;
}

}  // namespace muster::cli
