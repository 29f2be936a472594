#include <algorithm>

#include <fmt/core.h>

#include "advice/rules.h"
#include "advice/wording.h"

namespace muster::advice {
namespace {

constexpr double kThrottledShare = 0.1;
constexpr double kStragglerGap = 20;  // Percentage points behind the busiest card.
constexpr double kImbalanceOfCard = 0.15;
constexpr double kImbalanceOfFullest = 0.25;  // Where the card's size is not known.

bool is_throttled(const GpuUsage& gpu) {
  return !gpu.is_idle && gpu.throttled.mean() >= kThrottledShare;
}

std::string idleness_advice(const Usage& usage) {
  if (mostly_sleeps(usage.host)) return std::string("its CPUs were idle too: ") + kWaitingAdvice;
  const bool holds_memory = std::ranges::any_of(
      usage.gpus, [](const GpuUsage& gpu) { return gpu.peak_mib >= kMibPerGib; });
  if (holds_memory) {
    return "it holds memory there, so it is a server or notebook that waits, or it computes on the "
           "CPU; `top` shows which";
  }
  return usage.circumstances.request
             ? "check that the code finds the GPU; if it needs none, ask for none"
             : "check that the code finds the GPU and moves its work there";
}

Finding all_gpus_idle(const Usage& usage) {
  const bool is_one = usage.gpus.size() == 1;
  double highest = 0;
  for (const GpuUsage& gpu : usage.gpus) highest = std::max(highest, *gpu.mean_util);
  return {.id = "idle_gpu",
          .gpu = is_one ? std::optional(usage.gpus.front().index) : std::nullopt,
          .evidence = is_one ? fmt::format("left its GPU idle ({:.1f}% used)", highest)
                             : fmt::format("left its {} GPUs idle (at most {:.1f}% used)",
                                           usage.gpus.size(), highest),
          .advice = idleness_advice(usage),
          .severity = 1};
}

}  // namespace

std::vector<Finding> idle_gpus(const Usage& usage) {
  const auto idle_count = std::ranges::count_if(usage.gpus, &GpuUsage::is_idle);
  if (idle_count == 0) return {};
  const auto other_count = std::ssize(usage.gpus) - idle_count;
  if (other_count == 0) return {all_gpus_idle(usage)};

  std::vector<Finding> findings;
  for (const GpuUsage& gpu : usage.gpus) {
    if (!gpu.is_idle) continue;
    findings.push_back(
        {.id = "idle_gpu",
         .gpu = gpu.index,
         .evidence = fmt::format("left GPU {} idle ({:.1f}% used)", gpu.index, *gpu.mean_util),
         .advice = usage.circumstances.request
                       ? fmt::format("`gpus: {}` would free it for other tasks", other_count)
                       : "start one worker for each GPU, or take fewer GPUs",
         .severity = 0.95});
  }
  return findings;
}

std::vector<Finding> throttled_gpus(const Usage& usage) {
  std::vector<Finding> findings;
  for (const GpuUsage& gpu : usage.gpus) {
    if (!is_throttled(gpu)) continue;
    const double share = *gpu.throttled.mean();
    findings.push_back(
        {.id = "throttled",
         .gpu = gpu.index,
         .evidence = fmt::format("had GPU {} slowed by heat or hardware for {:.0f}% of the time",
                                 gpu.index, 100 * share),
         .advice = "have the card's cooling and power supply checked",
         .severity = share});
  }
  return findings;
}

std::vector<Finding> stragglers(const Usage& usage) {
  const std::vector<const GpuUsage*> working = usage.working_gpus();
  if (working.size() < 2) return {};
  const GpuUsage& busiest =
      **std::ranges::max_element(working, {}, [](const GpuUsage* gpu) { return *gpu->mean_util; });
  if (is_throttled(busiest)) return {};  // The other cards are only waiting for it.

  std::vector<Finding> findings;
  const double most = *busiest.mean_util;
  double mean = 0;
  for (const GpuUsage* gpu : working) mean += *gpu->mean_util / static_cast<double>(working.size());
  for (const GpuUsage* gpu : working) {
    const double util = *gpu->mean_util;
    if (util >= kBusyUtil || most - util < kStragglerGap) continue;
    findings.push_back({.id = "straggler_gpu",
                        .gpu = gpu->index,
                        .evidence = fmt::format("used {:.0f}% of GPU {} but {:.0f}% of GPU {}",
                                                util, gpu->index, most, busiest.index),
                        .advice = "give each GPU an equal part of the data or of the model",
                        .severity = (most - util) / 100,
                        .prize = sooner_by(usage, gpu->util, most / mean)});
  }
  return findings;
}

std::optional<Finding> memory_imbalance(const Usage& usage) {
  struct Held {
    const GpuUsage* gpu;
    double mib;
  };
  std::vector<Held> held;
  for (const GpuUsage& gpu : usage.gpus) {
    const std::optional<double> mib = gpu.memory_mib.mean();
    if (mib && !gpu.is_idle) held.push_back({&gpu, *mib});
  }
  if (held.size() < 2) return std::nullopt;

  const auto [emptiest, fullest] = std::ranges::minmax(held, {}, &Held::mib);
  const std::optional<double> total = fullest.gpu->total_mib;
  const double gap = fullest.mib - emptiest.mib;
  const double least_gap = total ? kImbalanceOfCard * *total : kImbalanceOfFullest * fullest.mib;
  if (gap < std::max(least_gap, kMibPerGib)) return std::nullopt;
  return Finding{
      .id = "memory_imbalance",
      .gpu = fullest.gpu->index,
      .evidence = fmt::format("held {} on GPU {} but {} on GPU {}", size_text(fullest.mib),
                              fullest.gpu->index, size_text(emptiest.mib), emptiest.gpu->index),
      .advice =
          "the fullest card limits the batch, so keep each GPU's outputs and loss on that "
          "GPU, as DistributedDataParallel does",
      .severity = gap / fullest.mib / 2};
}

}  // namespace muster::advice
