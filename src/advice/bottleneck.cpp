#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "advice/patterns.h"
#include "advice/rules.h"
#include "advice/wording.h"
#include "base/strings.h"

namespace muster::advice {
namespace {

constexpr double kSlowStartSeconds = 60;
constexpr double kSlowStartShare = 0.25;
constexpr double kVerySlowStartSeconds = 20 * 60;
constexpr double kVerySlowStartShare = 0.05;

constexpr double kWellFedUtil = 90;
constexpr double kFullMemory = 0.8;
constexpr double kSaturated = 0.9;       // Share of the usable cores.
constexpr double kOneCoreAtMost = 1.15;  // A busy main thread, and the odd helper thread.
constexpr double kLeastWaiting = 0.4;    // Mean number of processes that wait for a disk.
constexpr double kPausedPart = 0.5;      // Of the time that a card was not used.

constexpr const char* kLoaderTest =
    "if steps on one repeated batch are much faster, it is the data";

// The cards that a program had to itself and left waiting, taken together.
struct Underuse {
  std::vector<const GpuUsage*> gpus;
  double util = 0;
  std::optional<Prize> if_fed;

  Finding finding(std::string id, const std::string& more_evidence, std::string advice,
                  std::optional<Prize> prize) const {
    const bool is_one = gpus.size() == 1;
    const std::string cards = is_one ? "GPU" : fmt::format("{} GPUs", gpus.size());
    return {.id = std::move(id),
            .gpu = is_one ? std::optional(gpus.front()->index) : std::nullopt,
            .evidence = fmt::format("used {:.0f}% of its {}{}{}", util, cards,
                                    more_evidence.empty() ? "" : " ", more_evidence),
            .advice = std::move(advice),
            .severity = 0.9 * (1 - util / 100),
            .prize = prize};
  }
};

std::optional<Underuse> underuse_of(const Usage& usage) {
  Underuse underuse{.gpus = usage.working_gpus()};
  if (underuse.gpus.empty() || usage.shares_cards()) return std::nullopt;
  for (const GpuUsage* gpu : underuse.gpus) underuse.util += *gpu->mean_util;
  underuse.util /= static_cast<double>(underuse.gpus.size());
  if (underuse.util >= kBusyUtil) return std::nullopt;
  underuse.util = std::max(underuse.util, 1.0);  // Advice divides by it.
  underuse.if_fed = sooner_by(usage, underuse.gpus.front()->util, kWellFedUtil / underuse.util);
  return underuse;
}

// With the campaign line that would let several such tasks fill one card, if several would fit.
std::optional<Finding> packing(const Usage& usage, const Underuse& underuse, std::string id,
                               const std::string& more_evidence) {
  const std::optional<Request>& request = usage.circumstances.request;
  if (!request || request->exclusive || request->nodes > 1 || request->gpu.count > 1 ||
      usage.gpus.size() != 1)
    return std::nullopt;
  const GpuUsage& gpu = usage.gpus.front();
  if (!gpu.peak_mib || !gpu.total_mib) return std::nullopt;
  const int64_t gib = gib_to_reserve(*gpu.peak_mib);
  const auto by_memory = static_cast<int>(*gpu.total_mib / kMibPerGib / static_cast<double>(gib));
  const int count = std::min(by_memory, static_cast<int>(100 / underuse.util));
  if (count < 2) return std::nullopt;
  std::optional<Prize> prize = sooner_by(usage, gpu.util, 1);
  if (prize) {
    prize->at_once = count;
    if (const auto cores = usage.circumstances.context.usable_cpus)
      prize->most_by_cpus =
          *cores / std::max<double>(request->cpus, usage.host.cpu.mean().value_or(0));
  }
  return underuse.finding(std::move(id), more_evidence,
                          fmt::format("`gpu_memory: {}G` would run {} at once{} (drop `gpus: 1`)",
                                      gib, number_word(count), by_memory > count ? " or more" : ""),
                          prize);
}

std::optional<Finding> io_bound(const Usage& usage, const Underuse& underuse) {
  const std::optional<std::string> evidence = disk_evidence(usage.host, kLeastWaiting);
  if (!evidence) return std::nullopt;
  return underuse.finding("io_bound", "while " + *evidence, disk_advice(usage.host),
                          underuse.if_fed);
}

std::optional<Finding> alternating(const Usage& usage, const Underuse& underuse) {
  for (const GpuUsage* gpu : underuse.gpus) {
    const std::optional<Alternation> turns = alternation(usage.host.cpu, gpu->util);
    if (!turns) continue;
    return underuse.finding(
        "alternating",
        fmt::format("as CPU and GPU took turns, about every {} (correlation {:.2f})",
                    time_text(turns->cycle_seconds), turns->correlation),
        "load the next batch in background workers while the GPU computes", underuse.if_fed);
  }
  return std::nullopt;
}

std::optional<Finding> out_of_cores(const Usage& usage, const Underuse& underuse) {
  const std::optional<double> cpu = usage.host.cpu.mean();
  const int cores = usage.circumstances.context.usable_cpus.value_or(0);
  if (!cpu || cores < 1 || *cpu < kSaturated * cores) return std::nullopt;
  const auto wanted = std::lround(std::ceil(cores * std::min(100 / underuse.util, 4.0)));
  return underuse.finding(
      "cpu_bound", fmt::format("with {:.1f} of {} busy", *cpu, count_of(cores, "core")),
      usage.circumstances.request && usage.circumstances.request->cpus >= cores
          ? fmt::format("`cpus: {}`, with as many loader workers, would feed it faster", wanted)
          : "give it more cores, or prepare the data beforehand",
      underuse.if_fed);
}

std::optional<Finding> stuck_on_one_core(const Usage& usage, const Underuse& underuse) {
  std::optional<double> busiest = usage.host.busiest_process.mean();
  if (!busiest) busiest = usage.host.cpu.mean();
  if (!busiest || *busiest < kSaturated || *busiest > kOneCoreAtMost) return std::nullopt;
  const std::string evidence =
      fmt::format("while one process was at {:.0f}% of a core", 100 * *busiest);
  if (auto packed = packing(usage, underuse, "cpu_bound", evidence)) return packed;
  return underuse.finding(
      "cpu_bound", evidence,
      fmt::format("it prepares data in that process, which loader workers "
                  "mend, or its kernels are tiny, which a larger batch mends; {}",
                  kLoaderTest),
      underuse.if_fed);
}

// A loader that is too slow leaves many short gaps, so long ones have another cause.
std::optional<Finding> long_pauses(const Usage& usage, const Underuse& underuse) {
  const GpuUsage& gpu = *underuse.gpus.front();
  const Pauses pauses = pauses_in(gpu.util, kIdleUtil);
  const double share = pauses.time / gpu.util.known_time();
  if (!(share >= kPausedPart * (1 - underuse.util / 100))) return std::nullopt;

  std::string evidence = fmt::format("and did nothing there for {:.0f}% of the time", 100 * share);
  const bool has_stopped = pauses.last == pauses.time;
  if (gpu.util.is_timed()) {
    evidence = has_stopped
                   ? fmt::format("and did nothing there for the last {}", time_text(pauses.last))
                   : fmt::format("{}, in pauses of up to {}", evidence, time_text(pauses.longest));
  }
  if (const std::optional<double> held = gpu.memory_mib.mean())
    evidence += ", while it held " + size_text(*held);
  const bool has_computed = usage.host.cpu.mean() && !mostly_sleeps(usage.host);
  return underuse.finding(
      "long_pauses", evidence,
      has_computed
          ? "move what it computes meanwhile, such as an evaluation, to a task without a GPU"
      : has_stopped
          ? "it is a server or notebook that was left open, or it works on the CPU or hangs; "
            "`top` shows whether it still computes"
          : "a server or notebook waits like this, and then others could use the card's time; in "
            "a batch job, `py-spy dump --pid PID` during a pause shows what it does",
      std::nullopt);
}

// For underuse without a visible cause. The advice depends on the fullest card's spare memory.
Finding gpu_free(const Usage& usage, const Underuse& underuse) {
  std::string memory;
  double fill = -1;
  for (const GpuUsage* gpu : underuse.gpus) {
    const bool has_sizes = gpu->peak_mib && gpu->total_mib;
    if (!has_sizes && !gpu->peak_percent) continue;
    const double its_fill = has_sizes ? *gpu->peak_mib / *gpu->total_mib : *gpu->peak_percent / 100;
    if (its_fill <= fill) continue;
    fill = its_fill;
    memory = has_sizes ? "and " + size_out_of(*gpu->peak_mib, *gpu->total_mib)
                       : fmt::format("and {:.0f}% of the memory", 100 * fill);
  }
  const bool is_full = fill >= kFullMemory;
  const char* id = memory.empty() ? "gpu_underused"
                   : is_full      ? "memory_full_gpu_free"
                                  : "gpu_and_memory_free";
  const bool sleeps = mostly_sleeps(usage.host);
  if (auto packed = packing(usage, underuse, id, memory)) {
    if (sleeps) packed->advice += "; or find what it waits for, since its CPUs were idle too";
    return *packed;
  }
  const char* of_batch = memory.empty() ? ""
                         : is_full      ? ", and a larger batch may not fit"
                                        : ", which a larger batch mends";
  return underuse.finding(id, memory,
                          sleeps ? fmt::format("its CPUs were idle too: {}", kWaitingAdvice)
                                 : fmt::format("it waits for data, or its kernels are small{}; {}",
                                               of_batch, kLoaderTest),
                          underuse.if_fed);
}

}  // namespace

std::optional<Finding> slow_start(const Usage& usage) {
  const auto [seconds, share] = usage.warm_up;
  const bool is_slow = (seconds >= kSlowStartSeconds && share >= kSlowStartShare) ||
                       (seconds >= kVerySlowStartSeconds && share >= kVerySlowStartShare);
  if (!is_slow) return std::nullopt;
  return Finding{.id = "slow_start",
                 .evidence = fmt::format("took {}, {:.0f}% of its time, to put a GPU to work",
                                         time_text(seconds), 100 * share),
                 .advice = usage.circumstances.request
                               ? "move downloads and preparation into an earlier task without a GPU"
                               : "do downloads and preparation once, and keep the result",
                 .severity = 0.9 * share,
                 .prize = Prize{.seconds = seconds / share, .possible = seconds / share - seconds}};
}

std::optional<Finding> bottleneck(const Usage& usage) {
  if (usage.working_gpus().empty() || usage.shares_cards()) return waiting(usage);
  const std::optional<Underuse> underuse = underuse_of(usage);
  if (!underuse) return std::nullopt;
  for (const auto cause : {io_bound, alternating, long_pauses, out_of_cores, stuck_on_one_core}) {
    if (std::optional<Finding> finding = cause(usage, *underuse)) return finding;
  }
  return gpu_free(usage, *underuse);
}

}  // namespace muster::advice
