#include <cctype>
#include <cmath>

#include <fmt/core.h>

#include "advice/mean_and_peak.h"
#include "advice/wording.h"
#include "view/page/sections.h"

namespace muster::page {
namespace {

std::string size_text(double mebibytes) {
  return mebibytes >= 1024 ? fmt::format("{:.1f} GiB", mebibytes / 1024)
                           : fmt::format("{:.0f} MiB", mebibytes);
}

std::vector<Tile> tiles_of(const Trace& trace) {
  std::vector<Tile> all;
  if (const std::string length = advice::length_text(trace); !length.empty())
    all.push_back({"Time", length});
  if (const MeanAndPeak cpu = mean_and_peak(trace.host.cpu); !std::isnan(cpu.mean)) {
    all.push_back({"CPU", fmt::format("{:.2f} cores", cpu.mean),
                   fmt::format("{:.2f} at the peak", cpu.peak)});
  }
  if (const MeanAndPeak memory = mean_and_peak(trace.host.memory_mib); !std::isnan(memory.peak)) {
    all.push_back({"Memory", size_text(memory.peak), "at the peak"});
  }
  for (const GpuTrace& gpu : trace.gpus) {
    const double load = mean_and_peak(gpu.util).mean;
    const double memory = mean_and_peak(gpu.memory_mib).peak;
    all.push_back({fmt::format("GPU {}", gpu.index),
                   std::isnan(load) ? "load unknown" : fmt::format("{:.0f}% busy", load),
                   std::isnan(memory) ? "" : size_text(memory) + " at the peak"});
  }
  return all;
}

}  // namespace

Page trace_page(const TraceContent& content) {
  std::string advice;
  for (auto [subject, finding] : content.advice.remarks()) {
    subject.front() = static_cast<char>(std::toupper(subject.front()));
    advice += finding_card(subject, finding);
  }
  if (advice.empty())
    advice = paragraph(content.advice.is_too_short() ? "Too short to judge." : "Nothing to advise.",
                       "dim");
  for (const std::string& sentence : content.advice.empty_times())
    advice += paragraph(sentence + ".");
  for (const std::string& note : content.notes) advice += paragraph("Note: " + note, "dim");

  Page page(content.title, content.subtitle);
  page.add_section("Outcome", tiles(tiles_of(content.trace)));
  page.add_section("Advice", advice);
  page.add_section("Utilisation", page.gallery(trace_figures(content.trace)));
  return page;
}

}  // namespace muster::page
