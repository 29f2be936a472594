// One line of a trace: the means over a stretch of time, and for memory the peak.
#pragma once

#include <array>
#include <cmath>
#include <string_view>
#include <vector>

namespace muster {

struct UsageRow {
  enum Host : size_t {
    kUser,
    kSystem,
    kBusiest,
    kIoWait,
    kMemory,
    kRead,
    kWritten,
    kReceived,
    kSent,
    kUsableCpus,
    kLauncher,
    kReadyThreads,
    kLibraries,
    kOutput
  };
  enum Gpu : size_t { kUtil, kGpuMemory, kGpuTotal, kPower, kThrottled, kShared };

  // The names are those of the columns of a saved trace.
  static constexpr std::array<std::string_view, 14> kHostNames = {
      "cpu_user",   "cpu_system",    "busiest_process", "io_wait",     "memory_mib",
      "read_per_s", "written_per_s", "received_per_s",  "sent_per_s",  "usable_cpus",
      "launcher",   "ready_threads", "libraries_mib",   "output_per_s"};
  static constexpr std::array<std::string_view, 6> kGpuNames = {
      "util", "memory_mib", "total_mib", "power_w", "throttled", "shared"};
  using HostValues = std::array<double, kHostNames.size()>;
  using GpuValues = std::array<double, kGpuNames.size()>;

  double end = 0;  // Seconds since the start.
  double length = 0;
  HostValues host{};  // NaN is unknown.
  std::vector<GpuValues> gpus;

  // Merges the following row into this one.
  void merge(const UsageRow& next);
};

}  // namespace muster
