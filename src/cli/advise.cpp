#include <unistd.h>

#include "base/errors.h"
#include "cli/advise_log.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/target.h"
#include "engine/read/run_advice.h"
#include "model/usage.h"
#include "os/file.h"
#include "os/path.h"
#include "view/advice/run_advice_report.h"

namespace muster::cli {
namespace {

// A campaign file has a run, and a log does not. Of a file without one, its name decides which of
// the two complaints is the helpful one.
bool is_log(const std::string& word) {
  const auto status = os::status_of(word);
  if (!status) return word.ends_with(".csv") || word.ends_with(".log") || word.ends_with(".jsonl");
  if (status->is_folder || word.ends_with(".yaml") || word.ends_with(".yml")) return false;
  return !status->is_regular || !has_run(word);
}

}  // namespace

Exit advise_command(const Words& words) {
  Arguments arguments(
      "advise", "[RUN] [ID...] [OPTIONS]\n       muster advise LOG [OPTIONS]",
      std::string("Says why tasks were slow or wasteful, or the program behind a GPU log.") +
          kTargetHelp);
  LogOptions log;
  SelectionText selection;
  arguments.flag("--json", log.json, "Print the findings as JSON");
  arguments.option("-o,--output", "FILE", log.output, "Also write a page with charts");
  add_selection_options(arguments, selection);
  arguments.heading("Only with a log");
  arguments.option("--devices", "0,1", log.devices, "Judge only these GPUs");
  arguments.option("--columns", "A,B", log.columns, "The columns of a log that has no header");
  arguments.option("--rules", "openpai", log.rules, "Vote as OpenPAI's profiler does");
  selection.ids = arguments.parse(words);

  if (!selection.ids.empty() && selection.ids.front().find('/') != std::string::npos) {
    const std::string trace = os::join_path(selection.ids.front(), kTraceFile);
    if (os::exists(trace)) selection.ids.front() = trace;  // A task's folder stands for its trace.
  }

  if (!selection.ids.empty() && is_log(selection.ids.front())) {
    if (selection.ids.size() > 1 || !selection.steps.empty() || !selection.states.empty() ||
        selection.where) {
      throw UsageError("a log has no tasks to select",
                       "give one log; --devices chooses among its GPUs");
    }
    return advise_log(selection.ids.front(), log);
  }
  const Target target = find_target(std::move(selection));
  if (log.devices || log.columns || log.rules.value_or("default") != "default") {
    throw UsageError("--devices, --columns and --rules go only with a log",
                     "a task's own trace is such a log: .usage.csv in its folder");
  }
  const auto view = open_view(target.folder, true);
  if (log.output) {
    write_page(report_on(*view, {target.selection}, ResultFlags().over(view->run())), *log.output);
    if (log.output == "-") return Exit::kSuccess;
  }
  const RunAdvice advice = advise_on_run(*view, target.selection, INT64_MAX);
  return print_data(log.json ? run_advice_json(advice)
                             : run_advice_text(advice, Style::of(STDOUT_FILENO)));
}

}  // namespace muster::cli
