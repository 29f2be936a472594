#include "probe/usage/thread_meter.h"

#include <algorithm>
#include <set>
#include <vector>

#include <fmt/core.h>

#include "os/file.h"
#include "os/limits.h"
#include "probe/usage/totals.h"

namespace muster {
namespace {

std::optional<Bytes> libraries_of(pid_t pid) {
  const std::string status = os::read_file(fmt::format("/proc/{}/status", pid), 4096).value_or("");
  const std::optional<int64_t> kibibytes = os::proc_entry(status, "\nVmLib:");
  return kibibytes ? std::optional(Bytes{*kibibytes * 1024}) : std::nullopt;
}

}  // namespace

std::optional<ThreadReading> ThreadMeter::read(std::span<const os::ProcessStat> processes) {
  if (processes.empty() || !throttle_.is_due()) return std::nullopt;
  const Duration before = own_cpu_time();
  ThreadReading reading;
  std::set<int> cpus;
  for (const os::ProcessStat& process : processes) {
    const std::vector<os::Thread> threads = os::threads_of(process);
    const auto ready = std::ranges::count(threads, 'R', &os::Thread::state);
    if (ready == 0) continue;
    reading.ready += static_cast<int>(ready);
    // OpenMP may bind each thread to a CPU of its own, so those that rest count too.
    for (const os::Thread& thread : threads) {
      for (const int cpu : os::allowed_cpus(thread.id)) cpus.insert(cpu);
    }
  }
  if (!cpus.empty()) reading.allowed_cpus = static_cast<int>(cpus.size());
  reading.libraries = libraries_of(
      std::ranges::max_element(processes, {}, &os::ProcessStat::resident)->process.pid);
  throttle_.spent(own_cpu_time() - before);
  return reading;
}

}  // namespace muster
