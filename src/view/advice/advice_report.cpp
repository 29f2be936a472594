#include "view/advice/advice_report.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "advice/mean_and_peak.h"
#include "advice/wording.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "view/text/table.h"

namespace muster {
namespace {

using openpai::kPatterns;

constexpr size_t kMostJobsListed = 12;

std::string size_text(double mebibytes) {
  constexpr double kLargest = 1e12;  // Keeps a nonsensical figure within the range of Bytes.
  return std::isnan(mebibytes) ? "" : advice::size_text(std::min(mebibytes, kLargest));
}

std::string amount_text(double value, std::string_view unit) {
  return std::isnan(value) ? "" : fmt::format("{:.0f}{}", value, unit);
}

std::string title_line(const Trace& trace, const LogReport& log) {
  const std::string length = advice::length_text(trace);
  return fmt::format("{}, {}{}\n", log.format, count_of(std::ssize(trace.gpus), "GPU"),
                     length.empty() ? "" : ", " + length);
}

std::string gpu_table(const Trace& trace, const Style& style) {
  Table table;
  table.add_column("GPU", Table::Align::kWhole);
  for (const char* heading : {"samples", "mean load", "mean memory", "of", "mean power"})
    table.add_column(heading, Table::Align::kRight);
  for (const GpuTrace& gpu : trace.gpus) {
    table.add_row({std::to_string(gpu.index), with_commas(static_cast<int64_t>(gpu.sample_count)),
                   amount_text(mean_and_peak(gpu.util).mean, "%"),
                   size_text(mean_and_peak(gpu.memory_mib).mean),
                   size_text(gpu.total_mib.value_or(NAN)),
                   amount_text(mean_and_peak(gpu.power_watts).mean, " W")});
  }
  return table.render(style);
}

std::string verdict_of(const Advice& advice) {
  std::vector<std::string> ids;
  for (const Finding& finding : advice.findings) ids.push_back(finding.id);
  return advice.is_too_short ? "too short to judge" : ids.empty() ? "fine" : join(ids, ", ");
}

// Of many jobs, the longest.
std::string job_table(const std::vector<LoggedJob>& jobs, const Style& style) {
  std::vector<const LoggedJob*> listed;
  listed.reserve(jobs.size());
  for (const LoggedJob& job : jobs) listed.push_back(&job);
  std::ranges::stable_sort(listed, std::greater(), [](const LoggedJob* job) {
    return std::pair(!job->advice.is_too_short, job->period ? job->period->length() : 0);
  });
  listed.resize(std::min(listed.size(), kMostJobsListed));
  std::ranges::sort(listed, {}, &LoggedJob::number);

  Table table;
  for (const char* heading : {"job", "GPU"}) table.add_column(heading, Table::Align::kWhole);
  for (const char* heading : {"from", "for", "load", "memory"})
    table.add_column(heading, Table::Align::kRight);
  table.add_column("verdict");
  for (const LoggedJob* job : listed) {
    const std::optional<advice::Period>& period = job->period;
    table.add_row({std::to_string(job->number), fmt::format("{}", fmt::join(job->gpus, ",")),
                   period ? advice::time_text(std::round(period->from)) : "",
                   period ? advice::time_text(period->length()) : "",
                   amount_text(job->mean_util, "%"), size_text(job->peak_mib),
                   verdict_of(job->advice)});
  }
  const auto others = static_cast<int64_t>(jobs.size() - listed.size());
  return table.render(style) +
         (others > 0 ? fmt::format("and {}; --json has all\n", count_of(others, "shorter job"))
                     : "");
}

std::string poll_table(const openpai::Poll& poll, const Style& style) {
  Table table;
  table.add_column("pattern", Table::Align::kWhole);
  table.add_column("windows", Table::Align::kRight);
  table.add_column("verdict");
  for (size_t pattern = 0; pattern < kPatterns.size(); ++pattern) {
    table.add_row({kPatterns[pattern],
                   fmt::format("{} of {}", poll.votes(pattern), poll.windows.size()),
                   poll.verdict(pattern)});
  }
  return table.render(style);
}

void write_gpu(JsonWriter& json, const GpuTrace& gpu, const LogReport& log) {
  json.begin_object().key("index").integer(gpu.index);
  json.key("samples").integer(static_cast<int64_t>(gpu.sample_count));
  json.key("mean_util").number(mean_and_peak(gpu.util).mean);
  json.key("mean_memory_mib").number(mean_and_peak(gpu.memory_mib).mean);
  json.key("memory_total_mib").number(gpu.total_mib.value_or(NAN));
  json.key("mean_power_w").number(mean_and_peak(gpu.power_watts).mean);
  if (const auto others = log.other_means.find(gpu.index); others != log.other_means.end()) {
    for (const auto& [name, mean] : others->second) json.key(name).number(mean);
  }
  const std::vector<advice::EmptyTime>& empty = log.advice.empty;
  const auto own = std::ranges::find(empty, gpu.index, &advice::EmptyTime::gpu);
  json.key("empty_share").number(own != empty.end() ? own->share : 0);
  json.end_object();
}

void write_job(JsonWriter& json, const LoggedJob& job) {
  json.begin_object().key("job").integer(job.number).key("gpus").begin_array();
  for (const int gpu : job.gpus) json.integer(gpu);
  json.end_array().key("from_s").number(job.period ? job.period->from : NAN);
  json.key("seconds").number(job.period ? job.period->length() : NAN);
  json.key("mean_util").number(job.mean_util).key("peak_memory_mib").number(job.peak_mib);
  json.key("too_short").boolean(job.advice.is_too_short).end_object();
}

void write_findings(JsonWriter& json, const std::vector<Finding>& findings,
                    std::optional<int> job) {
  for (const Finding& finding : findings) {
    write_finding_fields(json.begin_object(), finding);
    job ? json.key("job").integer(*job) : json.key("job").null();
    json.end_object();
  }
}

void write_poll_fields(JsonWriter& json, const openpai::Poll& poll) {
  json.key("windows").integer(std::ssize(poll.windows));
  json.key("rows_dropped").integer(static_cast<int64_t>(poll.rows_dropped));
  json.key("votes").begin_object();
  for (size_t pattern = 0; pattern < kPatterns.size(); ++pattern)
    json.key(kPatterns[pattern]).integer(static_cast<int64_t>(poll.votes(pattern)));
  json.end_object().key("verdict").begin_object();
  for (size_t pattern = 0; pattern < kPatterns.size(); ++pattern) {
    json.key(kPatterns[pattern]);
    poll.windows.empty() ? json.null() : json.string(poll.verdict(pattern));
  }
  json.end_object().key("per_window").begin_array();
  for (const openpai::Ballot& ballot : poll.windows) {
    json.begin_array();
    for (size_t pattern = 0; pattern < kPatterns.size(); ++pattern) {
      if (ballot[pattern]) json.string(kPatterns[pattern]);
    }
    json.end_array();
  }
  json.end_array();
}

}  // namespace

std::string finding_lines(std::string_view subject, const Finding& finding, const Style& style) {
  const std::string prize = finding.prize_text();
  return fmt::format("{}: {} {}\n  {}\n{}", style.paint(Ink::kYellow, finding.id),
                     printable(subject), finding.evidence, finding.advice,
                     prize.empty() ? "" : fmt::format("  {}\n", prize));
}

void write_finding_fields(JsonWriter& json, const Finding& finding) {
  json.key("id").string(finding.id).key("gpu");
  finding.gpu ? json.integer(*finding.gpu) : json.null();
  json.key("evidence").string(finding.evidence).key("advice").string(finding.advice);
  const std::string prize = finding.prize_text();
  prize.empty() ? json.key("prize").null() : json.key("prize").string(prize);
}

std::string log_advice_text(const Trace& trace, const LogReport& log, const Style& style) {
  std::string text = title_line(trace, log) + gpu_table(trace, style) + "\n";
  const LogAdvice& advice = log.advice;
  if (advice.jobs.size() > 1) text += job_table(advice.jobs, style) + "\n";
  for (const std::string& sentence : advice.empty_times()) text += sentence + "\n";
  if (advice.is_too_short()) return text + "too short to judge\n";
  if (log.poll) text += poll_table(*log.poll, style) + "\n";
  const std::vector<Remark> remarks = advice.remarks();
  if (remarks.empty()) text += "nothing to advise\n";
  for (const auto& [subject, finding] : remarks) text += finding_lines(subject, finding, style);
  return text;
}

std::string log_advice_json(const Trace& trace, const LogReport& log) {
  std::string text;
  JsonWriter json(text);
  json.begin_object().key("format").string(log.format).key("gpus").begin_array();
  for (const GpuTrace& gpu : trace.gpus) write_gpu(json, gpu, log);
  json.end_array().key("jobs").begin_array();
  for (const LoggedJob& job : log.advice.jobs) write_job(json, job);
  json.end_array().key("findings").begin_array();
  for (const LoggedJob& job : log.advice.jobs)
    write_findings(json, job.advice.findings, job.number);
  write_findings(json, log.advice.of_cards, std::nullopt);
  json.end_array().key("too_short").boolean(log.advice.is_too_short());
  if (log.poll) write_poll_fields(json, *log.poll);
  json.key("notes").strings(log.notes).end_object();
  return text + "\n";
}

}  // namespace muster
