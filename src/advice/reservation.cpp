#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "advice/rules.h"
#include "advice/wording.h"
#include "base/strings.h"

namespace muster::advice {
namespace {

constexpr double kMostUsedOfExcess = 0.5;  // The used share of a request that is too large.
constexpr double kSeverityOfExcess = 0.4;
constexpr double kStrayCores = 0.2;  // What helper threads take.
constexpr size_t kCpuStretches = 20;
constexpr size_t kReadyStretches = 4;  // Fewer, since each sample is of one moment.

constexpr double kMemoryLeeway = 1.1;
constexpr double kMemoryLeewayMib = 32;
constexpr double kThreadsPerCore = 2;
constexpr double kFewestReadyThreads = 3;
constexpr double kCrowded = 1.5;

// One setting that is far from what was used.
struct Misfit {
  std::string evidence;
  std::string line;
  double severity = 0;
};

std::optional<Finding> finding_from(const std::vector<std::optional<Misfit>>& misfits,
                                    std::string id, std::string_view verb, std::string_view gain) {
  std::vector<std::string> evidence;
  std::vector<std::string> lines;
  double severity = 0;
  for (const std::optional<Misfit>& misfit : misfits) {
    if (!misfit) continue;
    evidence.push_back(misfit->evidence);
    lines.push_back(misfit->line);
    severity = std::max(severity, misfit->severity);
  }
  if (lines.empty()) return std::nullopt;
  return Finding{.id = std::move(id),
                 .evidence = fmt::format("{} {}", verb, join(evidence, " and ")),
                 .advice = fmt::format("{} {}", join(lines, " with "), gain),
                 .severity = severity};
}

// The cores of the busiest stretch, so that a parallel phase keeps them.
std::optional<double> most_cores(const HostUsage& host) {
  const std::vector<double> stretches = host.cpu.stretch_means(kCpuStretches);
  if (!host.cpu.mean() || stretches.empty()) return std::nullopt;
  // On a crowded machine, what it got says less than what it was ready for.
  if (host.crowding() < kCrowded) return std::ranges::max(stretches);
  return std::max(std::ranges::max(stretches),
                  std::ranges::max(host.ready_threads.stretch_means(kReadyStretches)));
}

std::optional<Misfit> excess_cpus(const Usage& usage, int asked) {
  const std::optional<double> used = most_cores(usage.host_with_warm_up);
  if (!used) return std::nullopt;
  const int enough = std::max(static_cast<int>(std::ceil(*used - kStrayCores)), 1);
  // One spare core is cheap beside a GPU.
  const int fewest_spare = usage.gpus.empty() ? 1 : 2;
  if (*used - kStrayCores > kMostUsedOfExcess * asked || asked - enough < fewest_spare)
    return std::nullopt;
  return Misfit{fmt::format("{:.1f} of {} cores", *used, asked), fmt::format("`cpus: {}`", enough),
                kSeverityOfExcess * (1 - *used / asked)};
}

std::optional<Misfit> excess_memory(std::optional<double> peak_mib, Bytes request,
                                    const std::string& key, const std::string& name) {
  const auto asked = static_cast<double>(request.mebibytes());
  if (!peak_mib || *peak_mib > kMostUsedOfExcess * asked) return std::nullopt;
  const int64_t enough = gib_to_reserve(*peak_mib);
  if (asked < static_cast<double>(enough + 1) * kMibPerGib) return std::nullopt;
  return Misfit{fmt::format("{} of {}", size_out_of(*peak_mib, asked), name),
                fmt::format("`{}: {}G`", key, enough), kSeverityOfExcess * (1 - *peak_mib / asked)};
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

std::optional<double> peak_memory_mib(const Usage& usage) {
  return std::max(usage.host_with_warm_up.memory_mib.peak(), usage.circumstances.peak_mib);
}

std::optional<Misfit> lack_of_memory(std::optional<double> peak_mib, Bytes request,
                                     const std::string& key, const std::string& name) {
  const auto asked = static_cast<double>(request.mebibytes());
  if (asked == 0 || !(peak_mib > kMemoryLeeway * asked + kMemoryLeewayMib)) return std::nullopt;
  return Misfit{fmt::format("{} of {} ({} reserved)", size_text(*peak_mib), name, size_text(asked)),
                fmt::format("`{}: {}G`", key, gib_to_reserve(*peak_mib)),
                1 - asked / *peak_mib / 2};
}

int granted_cpus(const Circumstances& task) {
  return std::max(task.request.value_or(Request()).cpus, task.cpu_share);
}

std::optional<Misfit> lack_of_cpus(const Usage& usage) {
  const int granted = granted_cpus(usage.circumstances);
  const std::optional<double> used = usage.host.cpu.mean();
  if (!used || !is_beyond(*used, granted)) return std::nullopt;
  return Misfit{fmt::format("{:.1f} cores ({} reserved)", *used, granted),
                fmt::format("`cpus: {}`", std::lround(std::ceil(*used - kStrayCores))),
                (1 - granted / *used) / 2};
}

// The most cores that the program had, or was meant to use.
std::optional<int> cores_of(const Usage& usage) {
  const Circumstances& task = usage.circumstances;
  const std::optional<int> usable = task.context.usable_cpus;
  if (!task.request || task.request->exclusive) return usable;
  return std::min(granted_cpus(task), usable.value_or(INT32_MAX));
}

}  // namespace

std::optional<Finding> over_requested(const Usage& usage, bool should_judge_cpus) {
  const std::optional<Request>& request = usage.circumstances.request;
  // However briefly a launcher ran, its work may have needed all that was asked for.
  if (!request || request->exclusive || usage.circumstances.context.launcher_share > 0)
    return std::nullopt;

  const auto cpus = should_judge_cpus ? excess_cpus(usage, request->cpus) : std::nullopt;
  const auto gpu_peak = usage.shares_cards() ? gpu_peak_mib(usage) : std::nullopt;
  const bool was_serial = cpus && cpus->line == "`cpus: 1`" && !mostly_sleeps(usage.host);
  return finding_from(
      {cpus, excess_memory(peak_memory_mib(usage), request->memory, "memory", "memory"),
       excess_memory(gpu_peak, request->gpu.memory, "gpu_memory", "GPU memory")},
      "over_requested", "used at most",
      was_serial ? "would leave room for other tasks; if it is meant to use more cores, one thread "
                   "holds it up, as a loader with num_workers=0 does"
                 : "would leave room for other tasks");
}

std::optional<Finding> beyond_reservation(const Usage& usage, Unexplained unexplained) {
  const std::optional<Request>& request = usage.circumstances.request;
  if (!request || request->exclusive) return std::nullopt;
  // A retry after an overflow was given more than it declares.
  const bool knows_own_memory =
      unexplained.memory && usage.shares_cards() && request->gpu.overflows == 0 &&
      std::ranges::all_of(usage.gpus,
                          [](const GpuUsage& gpu) { return gpu.memory_mib.size() > 0; });
  return finding_from({unexplained.cpus ? lack_of_cpus(usage) : std::nullopt,
                       lack_of_memory(unexplained.memory ? peak_memory_mib(usage) : std::nullopt,
                                      request->memory, "memory", "memory"),
                       lack_of_memory(knows_own_memory ? gpu_peak_mib(usage) : std::nullopt,
                                      request->gpu.memory, "gpu_memory", "GPU memory")},
                      "beyond_reservation", "used",
                      "would keep too many such tasks from running at once");
}

std::optional<Finding> too_many_threads(const Usage& usage) {
  const std::optional<double> ready = usage.host.ready_threads.mean();
  const std::optional<int> cores = cores_of(usage);
  if (!ready || !cores || *ready < std::max(kThreadsPerCore * *cores, kFewestReadyThreads) ||
      usage.host.crowding() < kCrowded)
    return std::nullopt;
  return Finding{
      .id = "too_many_threads",
      .evidence =
          fmt::format("had {:.1f} threads ready to run on {}, and up to {:.0f}", *ready,
                      count_of(*cores, "core"), usage.host.ready_threads.peak().value_or(0)),
      .advice = fmt::format("keep threads and worker processes to {} in all, as by "
                            "torch.set_num_threads, n_jobs or make -j; or give it more cores",
                            *cores),
      .severity = 0.8 * (1 - *cores / *ready)};
}

bool was_crowded(const Usage& usage) {
  const std::optional<double> ready = usage.host.ready_threads.mean();
  const std::optional<int> usable = usage.circumstances.context.usable_cpus;
  if (!ready || !usable || mostly_sleeps(usage.host)) return false;
  return std::min<double>(*ready, *usable) >= kCrowded * usage.host.cpu.mean().value_or(*ready);
}

}  // namespace muster::advice
