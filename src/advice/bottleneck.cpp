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
constexpr double kLongestStartInLog = 6 * 3600;  // If longer, the logger began before the job.

constexpr double kBusyUtil = 75;
constexpr double kFullMemory = 0.8;
constexpr double kSaturated = 0.9;       // Share of the usable cores.
constexpr double kOneCoreAtMost = 1.15;  // A busy main thread, and the odd helper thread.
constexpr double kLeastWaiting = 0.4;    // Mean number of processes that wait for a disk.
constexpr double kHeavyDiskMib = 50;     // MiB a second.

// The cards that a program had to itself and left waiting, taken together.
struct Underuse {
  std::vector<const GpuUsage*> gpus;
  double util = 0;

  Finding finding(std::string id, const std::string& more_evidence, std::string advice) const {
    const bool is_one = gpus.size() == 1;
    const std::string cards = is_one ? "GPU" : fmt::format("{} GPUs", gpus.size());
    return {.id = std::move(id),
            .gpu = is_one ? std::optional(gpus.front()->index) : std::nullopt,
            .evidence = fmt::format("used {:.0f}% of its {} {}", util, cards, more_evidence),
            .advice = std::move(advice),
            .severity = 0.9 * (1 - util / 100)};
  }
};

std::optional<Underuse> underuse_of(const Usage& usage) {
  Underuse underuse{.gpus = usage.working_gpus()};
  if (underuse.gpus.empty() || usage.shares_cards()) return std::nullopt;
  for (const GpuUsage* gpu : underuse.gpus) underuse.util += *gpu->mean_util;
  underuse.util /= static_cast<double>(underuse.gpus.size());
  if (underuse.util >= kBusyUtil) return std::nullopt;
  underuse.util = std::max(underuse.util, 1.0);  // Advice divides by it.
  return underuse;
}

// The campaign line that would let several such tasks fill one card, if several would fit.
std::optional<std::string> packing_advice(const Usage& usage, const Underuse& underuse) {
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
  return fmt::format("`gpu_memory: {}G` would run {} at once{} (drop `gpus: 1`)", gib,
                     number_word(count), by_memory > count ? " or more" : "");
}

// What shows that the program waited for a disk, worded to follow "while".
std::optional<std::string> disk_evidence(const HostUsage& host) {
  const std::optional<double> read = host.read.mean();
  const std::optional<double> written = host.written.mean();
  const bool mostly_wrote = written > read;
  const std::optional<double> rate = mostly_wrote ? written : read;
  const double mib = rate.value_or(0) / (1 << 20);
  const std::string traffic =
      fmt::format("{} {}/s", mostly_wrote ? "writing" : "reading", size_text(mib));

  if (const std::optional<double> waiting = host.io_wait.mean()) {
    if (*waiting < kLeastWaiting) return std::nullopt;
    return fmt::format("on average {:.1f} of its processes waited for a disk{}", *waiting,
                       mib >= 1 ? ", " + traffic : "");
  }
  const std::optional<double> cpu = host.cpu.mean();
  if (mib < kHeavyDiskMib || !cpu || *cpu >= kSaturated) return std::nullopt;
  return traffic;
}

std::string disk_advice(const HostUsage& host) {
  return host.written.mean() > host.read.mean()
             ? "write less often, or to a faster local disk"
             : "copy the data to a fast local disk, in a few large files";
}

// For a program with no GPU to go by: finds that it waited about as long as it computed.
std::optional<Finding> host_waited_for_disk(const HostUsage& host) {
  const std::optional<double> waiting = host.io_wait.mean();
  const std::optional<double> cpu = host.cpu.mean();
  const std::optional<std::string> evidence = disk_evidence(host);
  if (!waiting || !cpu || !evidence || *waiting < *cpu * 2 / 3) return std::nullopt;
  return Finding{.id = "io_bound",
                 .evidence = fmt::format("kept {:.1f} cores busy while {}", *cpu, *evidence),
                 .advice = disk_advice(host),
                 .severity = 0.9 * *waiting / (*waiting + *cpu)};
}

std::optional<Finding> io_bound(const Usage& usage, const Underuse& underuse) {
  const std::optional<std::string> evidence = disk_evidence(usage.host);
  if (!evidence) return std::nullopt;
  return underuse.finding("io_bound", "while " + *evidence, disk_advice(usage.host));
}

std::optional<Finding> alternating(const Usage& usage, const Underuse& underuse) {
  for (const GpuUsage* gpu : underuse.gpus) {
    const std::optional<Alternation> turns = alternation(usage.host.cpu, gpu->util);
    if (!turns) continue;
    return underuse.finding(
        "alternating",
        fmt::format("as CPU and GPU took turns, about every {} (correlation {:.2f})",
                    time_text(turns->cycle_seconds), turns->correlation),
        "load the next batch in background workers while the GPU computes");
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
          : "give it more cores, or prepare the data beforehand");
}

std::optional<Finding> stuck_on_one_core(const Usage& usage, const Underuse& underuse) {
  std::optional<double> busiest = usage.host.busiest_process.mean();
  if (!busiest) busiest = usage.host.cpu.mean();
  if (!busiest || *busiest < kSaturated || *busiest > kOneCoreAtMost) return std::nullopt;
  return underuse.finding(
      "cpu_bound", fmt::format("while one process was at {:.0f}% of a core", 100 * *busiest),
      packing_advice(usage, underuse).value_or("move that process's work into loader workers"));
}

// For underuse without a visible cause. The advice depends on the fullest card's spare memory.
std::optional<Finding> gpu_free(const Usage& usage, const Underuse& underuse) {
  const std::map<int, double>& percents = usage.circumstances.context.peak_memory_percent;
  std::string memory;
  double fill = -1;
  for (const GpuUsage* gpu : underuse.gpus) {
    const bool has_sizes = gpu->peak_mib && gpu->total_mib;
    if (!has_sizes && !percents.contains(gpu->index)) continue;
    const double its_fill =
        has_sizes ? *gpu->peak_mib / *gpu->total_mib : percents.at(gpu->index) / 100;
    if (its_fill <= fill) continue;
    fill = its_fill;
    memory = has_sizes ? "and " + size_out_of(*gpu->peak_mib, *gpu->total_mib)
                       : fmt::format("and {:.0f}% of the memory", 100 * fill);
  }
  if (memory.empty()) return std::nullopt;

  if (fill >= kFullMemory) {
    return underuse.finding("memory_full_gpu_free", memory,
                            "a larger batch will not fit, so look for what the GPU waits for, "
                            "starting with the data loader");
  }
  return underuse.finding("gpu_and_memory_free", memory,
                          packing_advice(usage, underuse).value_or("try a larger batch"));
}

}  // namespace

std::optional<Finding> slow_start(const Usage& usage) {
  const auto [seconds, share] = usage.warm_up;
  const bool is_slow = (seconds >= kSlowStartSeconds && share >= kSlowStartShare) ||
                       (seconds >= kVerySlowStartSeconds && share >= kVerySlowStartShare);
  if (!is_slow || (!usage.circumstances.request && seconds > kLongestStartInLog))
    return std::nullopt;
  return Finding{.id = "slow_start",
                 .evidence = fmt::format("took {}, {:.0f}% of its time, to put a GPU to work",
                                         time_text(seconds), 100 * share),
                 .advice = usage.circumstances.request
                               ? "move downloads and preparation into an earlier task without a GPU"
                               : "do downloads and preparation once, and keep the result",
                 .severity = 0.9 * share};
}

std::optional<Finding> bottleneck(const Usage& usage) {
  if (usage.working_gpus().empty() || usage.shares_cards()) return host_waited_for_disk(usage.host);
  const std::optional<Underuse> underuse = underuse_of(usage);
  if (!underuse) return std::nullopt;
  for (const auto cause : {io_bound, alternating, out_of_cores, stuck_on_one_core, gpu_free}) {
    if (std::optional<Finding> finding = cause(usage, *underuse)) return finding;
  }
  return std::nullopt;
}

std::optional<std::string> unexplained_underuse(const Usage& usage) {
  const std::optional<Underuse> underuse = underuse_of(usage);
  if (!underuse) return std::nullopt;
  return fmt::format(
      "was only {:.0f}% busy on the GPU, but advice on that needs the card's used and total memory",
      underuse->util);
}

}  // namespace muster::advice
