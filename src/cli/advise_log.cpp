#include "cli/advise_log.h"

#include <unistd.h>

#include <set>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "cli/results_shared.h"
#include "formats/gpu_logs/gpu_log.h"
#include "os/path.h"
#include "view/advice/advice_report.h"
#include "view/text/output.h"

namespace muster::cli {
namespace {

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

void judge_as_openpai(const Trace& trace, LogAdvice& log) {
  const openpai::Poll& poll = log.poll.emplace(openpai::take_poll(trace));
  log.advice = openpai::advice_from(poll, trace);
  if (!poll.why_no_vote.empty()) {
    log.notes.push_back(poll.why_no_vote);
  } else if (!openpai::has_cpu_rows(trace)) {
    log.notes.emplace_back("the log has no CPU figures, so 'alternating' can get no votes");
  }
}

}  // namespace

Exit advise_log(const std::string& path, const LogOptions& options) {
  const std::string rules =
      parse_choice("--rules", options.rules.value_or("default"), {"default", "openpai"});
  const std::set<int64_t> devices =
      options.devices ? parse_devices(*options.devices) : std::set<int64_t>();

  auto [format, trace, notes, other_means, context] = read_gpu_log(path, options.columns);
  if (!devices.empty()) keep_devices(devices, trace);
  LogAdvice log{.format = std::move(format),
                .notes = std::move(notes),
                .other_means = std::move(other_means)};
  if (rules == "openpai") {
    judge_as_openpai(trace, log);
  } else {
    log.advice = advise(trace, {.context = std::move(context)});
    for (const std::string& caveat : log.advice.caveats) log.notes.push_back("the job " + caveat);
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

}  // namespace muster::cli
