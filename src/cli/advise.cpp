#include <unistd.h>

#include <set>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "cli/commands.h"
#include "cli/formats.h"
#include "cli/results_shared.h"
#include "cli/target.h"
#include "engine/read/run_advice.h"
#include "formats/gpu_logs/gpu_log.h"
#include "model/usage.h"
#include "os/file.h"
#include "os/path.h"
#include "view/advice/advice_report.h"
#include "view/advice/run_advice_report.h"
#include "view/text/output.h"

namespace muster::cli {
namespace {

// A campaign file has a run, and a log does not. For a file without a run, the name decides
// which of the two complaints is more helpful.
bool is_log(const std::string& word) {
  const auto status = os::status_of(word);
  if (!status) return word.ends_with(".csv") || word.ends_with(".log") || word.ends_with(".jsonl");
  if (status->is_folder || word.ends_with(".yaml") || word.ends_with(".yml")) return false;
  return !status->is_regular || !has_run(word);
}

// The flags of the same names, as they were typed.
struct LogOptions {
  bool json = false;
  std::optional<std::string> rules, columns, devices, output;
};

std::set<int64_t> parse_devices(const std::string& text) {
  std::set<int64_t> devices;
  for (const std::string_view word : split(text, ',')) {
    const std::optional<int64_t> index = parse_integer(trim(word));
    if (!index) {
      throw UsageError(fmt::format("'{}' in --devices is not a GPU's index", word),
                       "give the numbers that the log uses, as in --devices 0,1");
    }
    devices.insert(*index);
  }
  return devices;
}

void keep_devices(std::set<int64_t> devices, Trace& trace) {
  Words present;
  for (const GpuTrace& gpu : trace.gpus) present.push_back(std::to_string(gpu.index));
  std::erase_if(trace.gpus, [&](const GpuTrace& gpu) { return !devices.contains(gpu.index); });
  for (const GpuTrace& gpu : trace.gpus) devices.erase(gpu.index);
  if (!devices.empty()) {
    throw UsageError(fmt::format("the log has no GPU {}", *devices.begin()),
                     present.empty() ? "leave out --devices" : "it has " + join(present, ", "));
  }
}

void judge_as_openpai(const Trace& trace, LogReport& log) {
  const openpai::Poll& poll = log.poll.emplace(openpai::take_poll(trace));
  log.advice = as_one_job(trace, openpai::advice_from(poll, trace));
  if (!poll.why_no_vote.empty()) {
    log.notes.push_back(poll.why_no_vote);
  } else if (!openpai::has_cpu_rows(trace)) {
    log.notes.emplace_back("the log has no CPU figures, so 'alternating' can get no votes");
  }
}

// For a log that another tool wrote, or that `muster profile` saved.
Exit advise_log(const std::string& path, const LogOptions& options) {
  const std::string rules =
      parse_choice("--rules", options.rules.value_or("default"), {"default", "openpai"});
  const std::set<int64_t> devices =
      options.devices ? parse_devices(*options.devices) : std::set<int64_t>();

  auto [format, trace, notes, other_means, context] = read_gpu_log(path, options.columns);
  if (!devices.empty()) keep_devices(devices, trace);
  LogReport log{.format = std::move(format),
                .notes = std::move(notes),
                .other_means = std::move(other_means)};
  if (rules == "openpai") {
    judge_as_openpai(trace, log);
  } else {
    log.advice = advise_on_log(trace, context);
    std::ranges::move(log.advice.caveats(), std::back_inserter(log.notes));
  }

  if (options.output) {
    write_page(page::trace_page(
                   {std::string(os::name_of(path)), log.format, trace, log.advice, log.notes}),
               *options.output);
    if (options.output == "-") return Exit::kSuccess;
  }
  print_output(options.json ? log_advice_json(trace, log)
                            : log_advice_text(trace, log, Style::of(STDOUT_FILENO)));
  for (const std::string& note : log.notes) print_message(fmt::format("note: {}\n", note));
  return Exit::kSuccess;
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
  const RunAdvice advice =
      advise_on_run(*view, target.selection, INT64_MAX, format_of(view->run()).advice_wording);
  return print_data(log.json ? run_advice_json(advice)
                             : run_advice_text(advice, Style::of(STDOUT_FILENO)));
}

}  // namespace muster::cli
