#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "advice/patterns.h"
#include "advice/rules.h"
#include "advice/wording.h"
#include "base/strings.h"

namespace muster::advice {
namespace {

constexpr double kLeastGrowth = 0.05;
constexpr double kLeastGrowthMib = 64;

constexpr double kMostUsedOfExcess = 0.5;  // The used share of a request that is too large.
constexpr int kFewestSpareCores = 2;
constexpr size_t kCpuStretches = 20;

std::optional<Finding> growth_of(const Curve& memory, const std::string& name,
                                 std::optional<double> limit_mib) {
  const std::optional<Rise> rise = steady_rise(memory);
  if (!rise || rise->to - rise->from < std::max(kLeastGrowth * rise->from, kLeastGrowthMib)) {
    return std::nullopt;
  }
  std::string evidence = fmt::format("grew steadily from {} to {} of {}", size_text(rise->from),
                                     size_text(rise->to), name);
  if (memory.is_timed()) {
    evidence += fmt::format(", by {} a minute", size_text(rise->rate * 60));
    const double peak = memory.peak().value_or(rise->to);
    if (limit_mib > peak) {
      evidence += fmt::format(", and was {} from reaching {}",
                              time_text((*limit_mib - peak) / rise->rate), size_text(*limit_mib));
    }
  }
  return Finding{.id = "memory_growth",
                 .evidence = evidence,
                 .advice = "look for something kept from every step, such as a list of tensors",
                 .severity = 0.4 + 0.5 * (1 - rise->from / rise->to)};
}

// One setting that asks for much more than was used.
struct Excess {
  std::string evidence;
  std::string line;
  double unused_share = 0;
};

// Goes by the busiest stretch, so that a parallel phase keeps its cores.
std::optional<Excess> excess_cpus(const Curve& cpu, int asked) {
  const std::vector<double> stretches = cpu.stretch_means(kCpuStretches);
  if (!cpu.mean() || stretches.empty()) return std::nullopt;
  const double used = std::ranges::max(stretches);
  const int enough = std::max(static_cast<int>(std::ceil(used - 0.1)), 1);
  if (used > kMostUsedOfExcess * asked || asked - enough < kFewestSpareCores) return std::nullopt;
  return Excess{fmt::format("{:.1f} of {} cores", used, asked), fmt::format("`cpus: {}`", enough),
                1 - used / asked};
}

std::optional<Excess> excess_memory(std::optional<double> peak_mib, Bytes request,
                                    const std::string& key, const std::string& name) {
  const auto asked = static_cast<double>(request.mebibytes());
  if (!peak_mib || *peak_mib > kMostUsedOfExcess * asked) return std::nullopt;
  const int64_t enough = gib_to_reserve(*peak_mib);
  if (asked < static_cast<double>(enough + 1) * kMibPerGib) return std::nullopt;
  return Excess{fmt::format("{} of {}", size_out_of(*peak_mib, asked), name),
                fmt::format("`{}: {}G`", key, enough), 1 - *peak_mib / asked};
}

// The program's peak memory on any card. Empty unless every card's peak is known.
std::optional<double> gpu_peak_mib(const Usage& usage) {
  std::optional<double> peak;
  for (const GpuUsage& gpu : usage.gpus) {
    if (!gpu.peak_mib || gpu.is_idle) return std::nullopt;
    peak = std::max(peak, gpu.peak_mib);
  }
  return peak;
}

}  // namespace

std::vector<Finding> memory_growth(const Usage& usage) {
  std::optional<double> reserved_mib;
  if (const std::optional<Request>& request = usage.circumstances.request) {
    reserved_mib = static_cast<double>(request->memory.mebibytes());
  }
  std::vector<Finding> findings;
  if (auto finding = growth_of(usage.host.memory_mib, "memory", reserved_mib)) {
    findings.push_back(std::move(*finding));
  }
  // A leak in data-parallel code shows on every card; the worst one speaks for all.
  std::optional<Finding> worst;
  for (const GpuUsage& gpu : usage.gpus) {
    auto finding =
        growth_of(gpu.memory_mib, fmt::format("GPU {}'s memory", gpu.index), gpu.total_mib);
    if (!finding || (worst && worst->severity >= finding->severity)) continue;
    worst = std::move(finding);
    worst->gpu = gpu.index;
  }
  if (worst) findings.push_back(std::move(*worst));
  return findings;
}

std::optional<Finding> over_requested(const Usage& usage, bool should_judge_cpus) {
  const std::optional<Request>& request = usage.circumstances.request;
  // However briefly a launcher ran, its work may have needed all that was asked for.
  if (!request || request->exclusive || usage.circumstances.context.launcher_share > 0)
    return std::nullopt;

  std::vector<std::string> evidence;
  std::vector<std::string> lines;
  double unused_share = 0;
  const auto add = [&](const std::optional<Excess>& excess) {
    if (!excess) return;
    evidence.push_back(excess->evidence);
    lines.push_back(excess->line);
    unused_share = std::max(unused_share, excess->unused_share);
  };
  const HostUsage& host = usage.host_with_warm_up;
  if (should_judge_cpus) add(excess_cpus(host.cpu, request->cpus));
  add(excess_memory(host.memory_mib.peak(), request->memory, "memory", "memory"));
  if (usage.shares_cards()) {
    add(excess_memory(gpu_peak_mib(usage), request->gpu.memory, "gpu_memory", "GPU memory"));
  }
  if (lines.empty()) return std::nullopt;
  return Finding{.id = "over_requested",
                 .evidence = "used at most " + join(evidence, " and "),
                 .advice = join(lines, " with ") + " would leave room for other tasks",
                 .severity = 0.4 * unused_share};
}

}  // namespace muster::advice
