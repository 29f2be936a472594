// What a click on a task opens.
#include <fmt/core.h>

#include "base/strings.h"
#include "os/events.h"
#include "os/path.h"
#include "view/page/sections.h"
#include "view/progress/failure.h"
#include "view/results/provenance_report.h"

namespace muster::page {
namespace {

constexpr TailLimits kLogOnPage{.bytes = 256 << 10, .lines = 500, .width = 2000};

std::string ending_text(const Attempt& attempt) {
  if (!attempt.outcome) return "";
  return attempt.outcome->reason.empty() ? "succeeded" : attempt.outcome->reason;
}

Variables usage_of(const Attempt& attempt) {
  const Request& request = attempt.start.allocation.request;
  Variables usage = {
      {"Reserved", count_of(request.cpus, "CPU") +
                       (request.memory > Bytes() ? ", " + format_bytes(request.memory) : "")}};
  for (const auto& [figure, heading, decimals] : kUsageColumns) {
    if (attempt.outcome && attempt.outcome->usage.has(figure))
      usage.emplace_back(heading, fmt::format("{:.{}f}", attempt.outcome->usage[figure], decimals));
  }
  return usage;
}

bool leads_out_of(const std::string& run_dir, const std::string& path) {
  return !os::path_inside(os::real_path(path), os::real_path(run_dir));
}

std::string log_card(const Attempt& attempt, const RunHistory& history, const std::string& name) {
  const std::string path = os::join_path(attempt.dir, name);
  if (leads_out_of(history.run_dir(), path))
    return card(name, paragraph("This is a link that leads out of the run.", "dim"));
  const std::vector<std::string> lines = shown_tail(path, kLogOnPage);
  const bool is_cut = lines.size() == kLogOnPage.lines || os::size_of(path) > kLogOnPage.bytes;
  const std::string note = fmt::format("Its end; 'muster logs {}' prints all.", attempt.task);
  return card(name, paragraph(is_cut ? note : "", "dim") + preformatted(join(lines, "\n")), "log");
}

}  // namespace

bool has_log_outside(const std::string& run_dir, const std::string& task_dir) {
  return leads_out_of(run_dir, task_dir + "/stdout.log") ||
         leads_out_of(run_dir, task_dir + "/stderr.log");
}

CurveReader kept_inside(std::string run_dir, CurveReader read) {
  return [run_dir = std::move(run_dir), read = std::move(read)](const ResultRow& task) {
    return has_log_outside(run_dir, text_in(task[Results::kDir])) ? Curves() : read(task);
  };
}

std::string attempt_section(const Attempt& attempt, const RunHistory& history) {
  const Duration time = attempt.outcome ? attempt.outcome->time_since(attempt.start.at)
                                        : os::wall_clock() - attempt.start.at;
  const Variables facts = {{"Ending", ending_text(attempt)},
                           {"Attempt", attempt.number > 1 ? std::to_string(attempt.number) : ""},
                           {"Started", utc_text(attempt.start.at)},
                           {"Time", format_duration(time)},
                           {"Host", attempt.start.host},
                           {"Job", attempt.start.job},
                           {"GPUs", history.models_of(attempt)},
                           {"Folder", os::relative_path(attempt.dir, history.run_dir())}};
  return card(attempt.label, definitions(facts)) +
         card("Command", preformatted(attempt.script.empty() ? attempt.command : attempt.script)) +
         card("Usage", definitions(usage_of(attempt)));
}

std::string task_details(const RunHistory& history, const TraceReader& read_trace) {
  Attempt attempt;
  history.for_each_whole([&](const Attempt& one) { attempt = one; });
  if (!attempt.is_latest) return paragraph("This task has not started.", "dim");
  const std::string logs =
      log_card(attempt, history, "stdout.log") + log_card(attempt, history, "stderr.log");
  const std::optional<Trace> trace = read_trace(attempt.dir);
  return (logs.empty() ? paragraph("It has printed nothing.", "dim") : logs) +
         attempt_section(attempt, history) +
         (trace ? Page("", "").gallery(trace_figures(*trace)) : "");
}

}  // namespace muster::page
