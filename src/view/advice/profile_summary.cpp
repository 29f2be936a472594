#include "view/advice/profile_summary.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "advice/mean_and_peak.h"
#include "base/strings.h"
#include "view/advice/advice_report.h"
#include "view/text/table.h"

namespace muster {
namespace {

constexpr size_t kChartWidth = 24;

// Each character is the mean of some samples, or for memory their peak. `top` is the least that a
// full block stands for.
std::string chart(const Samples& samples, float top, bool shows_peaks = false) {
  constexpr std::array<std::string_view, 8> kBlocks = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const size_t width = std::min(samples.size(), kChartWidth);
  std::vector<float> levels;
  for (size_t column = 0; column < width; ++column) {
    float sum = 0;
    float peak = NAN;
    float count = 0;
    for (size_t i = column * samples.size() / width; i < (column + 1) * samples.size() / width;
         ++i) {
      if (std::isnan(samples[i])) continue;
      sum += samples[i];
      peak = std::fmax(peak, samples[i]);
      ++count;
    }
    levels.push_back(shows_peaks || count == 0 ? peak : sum / count);
    top = std::fmax(top, levels.back());
  }
  std::string text;
  for (const float level : levels)
    text += std::isnan(level) ? " " : kBlocks[std::lround(std::max(level, 0.0F) / top * 7)];
  return text;
}

std::string size_or_mark(double mebibytes) {
  return std::isnan(mebibytes) ? "?" : format_bytes({static_cast<int64_t>(mebibytes * (1 << 20))});
}

Samples sum_of(Samples a, const Samples& b) {
  for (size_t i = 0; i < a.size() && i < b.size(); ++i) a[i] += b[i];
  return a;
}

void add_gpu(Table& table, const GpuTrace& gpu) {
  const double util = mean_and_peak(gpu.util).mean;
  const double watts = mean_and_peak(gpu.power_watts).mean;
  table.add_row({fmt::format("GPU {}", gpu.index),
                 {chart(gpu.util, 100), Ink::kCyan},
                 (std::isnan(util) ? "load unknown" : fmt::format("{:.0f}% busy", util)) +
                     (std::isnan(watts) ? "" : fmt::format(", {:.0f} W", watts))});
  const double total = gpu.total_mib.value_or(NAN);
  table.add_row(
      {"  memory",
       {chart(gpu.memory_mib, static_cast<float>(gpu.total_mib.value_or(1)), true), Ink::kCyan},
       fmt::format("{} of {} at the peak", size_or_mark(mean_and_peak(gpu.memory_mib).peak),
                   size_or_mark(total))});
}

}  // namespace

std::string profile_summary(double seconds, const Usage& usage, const Trace& trace,
                            int unused_cards, const Advice& advice, const Style& style) {
  const HostTrace& host = trace.host;
  Table table;
  for (int i = 0; i < 3; ++i) table.add_column("", Table::Align::kWhole);
  table.add_row({"time", "", fmt::format("{:.2f} s", seconds)});
  table.add_row(
      {"CPU",
       {chart(host.cpu, 1), Ink::kCyan},
       fmt::format("{:.2f} cores: {:.2f} s user, {:.2f} s system", usage[Usage::kMeanCpus],
                   usage[Usage::kUserSeconds], usage[Usage::kSystemSeconds])});
  table.add_row({"memory",
                 {chart(host.memory_mib, 1, true), Ink::kCyan},
                 size_or_mark(usage[Usage::kPeakMemory]) + " at the peak"});
  table.add_row({"disk",
                 {chart(sum_of(host.read, host.written), 1e6), Ink::kCyan},
                 fmt::format("{} read, {} written", size_or_mark(usage[Usage::kRead]),
                             size_or_mark(usage[Usage::kWritten]))});
  if (usage.has(Usage::kHostReceived)) {
    table.add_row(
        {"network",
         {chart(sum_of(host.received, host.sent), 1e6), Ink::kCyan},
         fmt::format("{} in, {} out (whole machine)", size_or_mark(usage[Usage::kHostReceived]),
                     size_or_mark(usage[Usage::kHostSent]))});
  }
  for (const GpuTrace& gpu : trace.gpus) add_gpu(table, gpu);
  if (trace.gpus.empty() && unused_cards > 0 && !host.time.empty()) {
    table.add_row(
        {"GPU", "", fmt::format("not seen on any of {}", count_of(unused_cards, "card"))});
  }

  std::string text = "\n" + table.render(style) + "\n";
  for (const Finding& finding : advice.findings) text += finding_lines("it", finding, style);
  if (advice.findings.empty())
    text += advice.is_too_short ? "too short to judge\n" : "nothing to advise\n";
  for (const std::string& caveat : advice.caveats) text += fmt::format("note: it {}\n", caveat);
  return text;
}

}  // namespace muster
