#include "view/advice/advice_report.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "advice/mean_and_peak.h"
#include "advice/wording.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "view/text/table.h"

namespace muster {
namespace {

using openpai::kPatterns;

std::string size_text(double mebibytes) {
  constexpr double kLargest = 1e12;  // Keeps a nonsensical figure within the range of Bytes.
  return std::isnan(mebibytes) ? "" : advice::size_text(std::min(mebibytes, kLargest));
}

std::string amount_text(double value, std::string_view unit) {
  return std::isnan(value) ? "" : fmt::format("{:.0f}{}", value, unit);
}

std::string title_line(const Trace& trace, const LogAdvice& log) {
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

void write_gpu(JsonWriter& json, const GpuTrace& gpu, const LogAdvice& log) {
  json.begin_object().key("index").integer(gpu.index);
  json.key("samples").integer(static_cast<int64_t>(gpu.sample_count));
  json.key("mean_util").number(mean_and_peak(gpu.util).mean);
  json.key("mean_memory_mib").number(mean_and_peak(gpu.memory_mib).mean);
  json.key("memory_total_mib").number(gpu.total_mib.value_or(NAN));
  json.key("mean_power_w").number(mean_and_peak(gpu.power_watts).mean);
  if (const auto others = log.other_means.find(gpu.index); others != log.other_means.end()) {
    for (const auto& [name, mean] : others->second) json.key(name).number(mean);
  }
  json.end_object();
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
  return fmt::format("{}: {} {}\n  {}\n", style.paint(Ink::kYellow, finding.id), printable(subject),
                     finding.evidence, finding.advice);
}

void write_finding_fields(JsonWriter& json, const Finding& finding) {
  json.key("id").string(finding.id).key("gpu");
  finding.gpu ? json.integer(*finding.gpu) : json.null();
  json.key("evidence").string(finding.evidence).key("advice").string(finding.advice);
}

std::string log_advice_text(const Trace& trace, const LogAdvice& log, const Style& style) {
  std::string text = title_line(trace, log) + gpu_table(trace, style) + "\n";
  if (log.advice.is_too_short) return text + "too short to judge\n";
  if (log.poll) text += poll_table(*log.poll, style) + "\n";
  if (log.advice.findings.empty()) text += "nothing to advise\n";
  for (const Finding& finding : log.advice.findings)
    text += finding_lines("the job", finding, style);
  return text;
}

std::string log_advice_json(const Trace& trace, const LogAdvice& log) {
  std::string text;
  JsonWriter json(text);
  json.begin_object().key("format").string(log.format).key("gpus").begin_array();
  for (const GpuTrace& gpu : trace.gpus) write_gpu(json, gpu, log);
  json.end_array().key("findings").begin_array();
  for (const Finding& finding : log.advice.findings) {
    write_finding_fields(json.begin_object(), finding);
    json.end_object();
  }
  json.end_array().key("too_short").boolean(log.advice.is_too_short);
  if (log.poll) write_poll_fields(json, *log.poll);
  json.key("notes").strings(log.notes).end_object();
  return text + "\n";
}

}  // namespace muster
