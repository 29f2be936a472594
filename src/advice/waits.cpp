#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "advice/rules.h"
#include "advice/wording.h"

namespace muster::advice {
namespace {

constexpr double kAsleepCores = 0.4;
constexpr double kAsleepThreads = 0.6;
constexpr double kLeastWaitingAlone = 0.2;  // Mean number of processes that wait for a disk.
constexpr double kWaitingPerCore = 0.5;
constexpr double kHeavyDiskMib = 50;  // MiB a second.
constexpr double kNearlyACore = 0.9;

constexpr double kQuietCores = 0.1;  // A process that hangs still has threads that poll.
constexpr double kQuietBytes = 1e5;  // A second. The trace itself is written too.
constexpr double kLastMoment = 3;    // Seconds, in which a program that is ended may stir again.
constexpr double kHangShare = 0.25;
constexpr double kLongHang = 600;    // Seconds, whatever the share.
constexpr double kQuietRatio = 3;    // To the longest quiet time before.
constexpr double kSilenceRatio = 5;  // To the longest of the last gaps in the output.
constexpr size_t kRecentOutputs = 5;

double value_at(const Curve& curve, size_t i) { return i < curve.size() ? curve.value(i) : NAN; }

// The times of the samples that show a sign, and of the last one that was looked at.
struct Signs {
  std::vector<double> times;
  double end = 0;

  double since_last() const { return end - (times.empty() ? 0 : times.back()); }
  double longest_gap(size_t among_last) const {
    double longest = 0;
    for (size_t i = times.size() - std::min(among_last, times.size()) + 1; i < times.size(); ++i)
      longest = std::max(longest, times[i] - times[i - 1]);
    return longest;
  }
};

Signs signs_in(const Usage& usage, const auto& shows) {
  const Curve& cpu = usage.host_with_warm_up.cpu;
  Signs signs{.end = cpu.period().to};
  const double until = signs.end - (usage.circumstances.fate == Fate::kCutOff ? kLastMoment : 0);
  for (size_t i = 0; i < cpu.size() && cpu.time(i) <= until; ++i) {
    if (shows(i)) signs.times.push_back(cpu.time(i));
  }
  return signs;
}

Signs signs_of_work(const Usage& usage) {
  const HostUsage& host = usage.host_with_warm_up;
  Signs signs = signs_in(usage, [&](size_t i) {
    return !(host.cpu.value(i) < kQuietCores) || value_at(host.output, i) > 0 ||
           std::fmax(value_at(host.read, i), value_at(host.written, i)) > kQuietBytes;
  });
  for (const GpuUsage* gpu : usage.working_gpus()) {
    for (size_t i = 0; i < gpu->util.size(); ++i) {
      if (gpu->util.value(i) >= kIdleUtil) signs.times.push_back(gpu->util.time(i));
    }
  }
  std::ranges::sort(signs.times);
  return signs;
}

Finding hang_finding(const Signs& signs, std::string evidence, std::string_view causes,
                     std::string_view cure = "") {
  return {
      .id = "hang",
      .evidence = std::move(evidence),
      .advice = fmt::format("{}; `py-spy dump --pid PID` shows where it stands{}", causes, cure),
      .severity = 0.7 + 0.3 * signs.since_last() / signs.end};
}

}  // namespace

std::optional<Finding> hang(const Usage& usage) {
  const HostUsage& host = usage.host_with_warm_up;
  const Fate fate = usage.circumstances.fate;
  if (fate == Fate::kSucceeded || !is_enough(host.cpu)) return std::nullopt;
  const double shortest = std::clamp(kHangShare * host.cpu.period().to, kFewestSeconds, kLongHang);

  // One that has never worked, and may yet, is only waiting.
  const Signs work = signs_of_work(usage);
  if (work.since_last() >= std::max(shortest, kQuietRatio * work.longest_gap(SIZE_MAX)) &&
      (!work.times.empty() || fate == Fate::kCutOff)) {
    return hang_finding(work,
                        fmt::format("did nothing at all for the last {} of its {}",
                                    time_text(work.since_last()), time_text(work.end)),
                        "it is in a deadlock, or waits for a peer or a server that does not answer",
                        usage.circumstances.request ? ", and `--stall 10m` ends such a task" : "");
  }
  const Signs output = signs_in(usage, [&](size_t i) { return value_at(host.output, i) > 0; });
  const double usual_gap = output.longest_gap(kRecentOutputs);
  const double least =
      std::max(fate == Fate::kCutOff ? shortest : kLongHang, kSilenceRatio * usual_gap);
  if (output.times.size() < kRecentOutputs || output.since_last() < least ||
      work.since_last() > output.since_last() / 2)
    return std::nullopt;
  return hang_finding(
      output,
      fmt::format("kept busy but wrote nothing for the last {}, where it had written every {}",
                  time_text(output.since_last()), time_text(std::round(usual_gap))),
      "it loops, or spins while it waits for another rank, or this phase is just silent");
}

bool mostly_sleeps(const HostUsage& host) {
  const std::optional<double> cpu = host.cpu.mean();
  return cpu && *cpu < kAsleepCores && host.ready_threads.mean().value_or(0) < kAsleepThreads;
}

std::optional<std::string> disk_evidence(const HostUsage& host, double least_waiting) {
  const std::optional<double> read = host.read.mean();
  const std::optional<double> written = host.written.mean();
  const bool mostly_wrote = written > read;
  const std::optional<double> rate = mostly_wrote ? written : read;
  const double mib = rate.value_or(0) / (1 << 20);
  const std::string traffic =
      fmt::format("{} {}/s", mostly_wrote ? "writing" : "reading", size_text(mib));

  if (const std::optional<double> waiting = host.io_wait.mean()) {
    if (*waiting < least_waiting) return std::nullopt;
    return fmt::format("on average {:.1f} of its processes waited for a disk{}", *waiting,
                       mib >= 1 ? ", " + traffic : "");
  }
  const std::optional<double> cpu = host.cpu.mean();
  if (mib < kHeavyDiskMib || !cpu || *cpu >= kNearlyACore) return std::nullopt;
  return traffic;
}

std::string disk_advice(const HostUsage& host) {
  return host.written.mean() > host.read.mean()
             ? "write less often, or to a faster local disk"
             : "copy the data to a fast local disk, in a few large files";
}

std::optional<Finding> waiting(const Usage& usage) {
  const HostUsage& host = usage.host;
  const std::optional<double> cpu = host.cpu.mean();
  if (!cpu) return std::nullopt;
  const double for_disk = host.io_wait.mean().value_or(0);
  const std::optional<std::string> disk = disk_evidence(host, kLeastWaitingAlone);
  if (disk && for_disk > 0 && for_disk >= kWaitingPerCore * *cpu) {
    const double share = for_disk / (for_disk + *cpu * host.crowding());
    return Finding{.id = "io_bound",
                   .evidence = fmt::format("kept {:.1f} cores busy while {}", *cpu, *disk),
                   .advice = disk_advice(host),
                   .severity = 0.9 * share,
                   .prize = sooner_by(usage, host.cpu, 1 / (1 - share))};
  }
  // On a shared card it may be the GPU that works, and an idle GPU's finding tells of the waiting.
  if (!usage.gpus.empty() || !mostly_sleeps(host)) return std::nullopt;
  return Finding{.id = "waiting",
                 .evidence = fmt::format("used only {:.0f}% of a core", 100 * *cpu),
                 .advice = kWaitingAdvice,
                 .severity = 0.8 * (1 - *cpu),
                 .prize = sooner_by(usage, host.cpu, 1 / (*cpu * host.crowding()))};
}

}  // namespace muster::advice
