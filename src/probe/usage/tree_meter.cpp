#include "probe/usage/tree_meter.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <tuple>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/file.h"
#include "os/folder_entries.h"
#include "os/path.h"
#include "os/process_table.h"
#include "probe/usage/totals.h"

namespace muster {
namespace {

// Programs that have a daemon or another host do their work.
constexpr auto kLaunchers = std::to_array<std::string_view>(
    {"srun", "sbatch", "condor_run", "condor_wait", "qrsh", "pbsdsh", "blaunch", "jsrun", "aprun",
     "docker", "docker-compose", "nvidia-docker", "podman-remote", "nerdctl", "kubectl", "ssh",
     "pdsh"});

std::string proc_file(pid_t pid, std::string_view name) {
  return os::read_file(fmt::format("/proc/{}/{}", pid, name), 4096).value_or("");
}

// Resident and mapped memory in one reading, since a process may drop both between two.
std::pair<Bytes, Bytes> sizes_of(pid_t pid) {
  static const int64_t page_size = ::sysconf(_SC_PAGESIZE);
  const std::string text = proc_file(pid, "statm");
  const std::vector<std::string_view> fields = split(text, ' ');
  if (fields.size() < 3) return {};
  const auto size = [&](size_t i) {
    return Bytes{parse_integer(fields[i]).value_or(0) * page_size};
  };
  return {size(1), size(2)};
}

// Also checks the first argument, since a script run through `env` has its interpreter's name.
bool is_launcher(pid_t pid, std::string_view name) {
  const std::string line = proc_file(pid, "cmdline");
  const std::vector<std::string_view> words = split(line, '\0');
  const bool may_run_script = words.size() > 1 && words[1].find('/') != std::string_view::npos;
  return std::ranges::count(kLaunchers, name) > 0 ||
         (may_run_script && std::ranges::count(kLaunchers, os::name_of(words[1])) > 0);
}

void add_io(const std::string& io, int sign, TreeEffort& effort) {
  const auto count = [&](std::string_view key) {
    return sign * os::proc_entry(io, key).value_or(0);
  };
  effort.write_calls += count("\nsyscw:");
  effort.written_bytes += count("\nwchar:");
  effort.storage_bytes += count("\nread_bytes:") + count("\nwrite_bytes:");
}

// W&B's service and torchrun's agent keep busy while a task hangs.
bool works_by_itself(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"wandb-core", "wandb-symon", "wandb-xpu", "pt_elastic", "torchrun"});
  return std::ranges::count(kNames, name) > 0 || name.starts_with("wandb-service");
}

// A process's counters include those of the children that it has waited for, and a thread's do not.
void add_effort(const os::ProcessStat& stat, const std::string& io, TreeEffort& effort) {
  if (works_by_itself(stat.name)) return;
  add_io(io, 1, effort);
  effort.cpu_time += stat.children_user + stat.children_system;
  if (stat.process.pid == ::getpid()) {
    add_io(os::read_file("/proc/thread-self/io", 4096).value_or(""), -1, effort);
    return;
  }
  effort.cpu_time += stat.user + stat.system;
  effort.runnable += stat.state == 'R' ? 1 : 0;
  effort.suspended += stat.state == 'T' || stat.state == 't' ? 1 : 0;
}

}  // namespace

TreeMeter::TreeMeter(pid_t root) : root_(root) {
  members_.push_back({root, os::find_process(root).value_or(os::Process()).started});
  start_ = read().counters;
  latest_ = {};
}

TreeReading TreeMeter::read() {
  find_new_members();
  // A parent is read before its child, so one that is reaped in between is never counted twice.
  TreeReading reading;
  std::vector<Member> living;
  for (Member& member : members_) {
    if (read_member(member, reading)) living.push_back(member);
  }
  members_ = std::move(living);
  measure_sharing();
  reading.memory = memory();

  for (const auto counter : {&TreeCounters::user_seconds, &TreeCounters::system_seconds,
                             &TreeCounters::read_bytes, &TreeCounters::written_bytes}) {
    latest_.*counter = std::max(latest_.*counter, reading.counters.*counter - start_.*counter);
  }
  reading.counters = latest_;
  return reading;
}

// Only pids that have not been seen before are looked into, and none while no process is started.
// A pid is given out just before it shows, and some sandboxes always report 0 as the last one.
void TreeMeter::find_new_members() {
  const std::string load = os::read_file("/proc/loadavg").value_or("");
  const std::string last_pid = load.substr(load.rfind(' ') + 1);
  const bool is_quiet =
      std::exchange(last_pid_, last_pid) == last_pid && parse_integer(trim(last_pid)) > 0;
  quiet_readings_ = is_quiet ? quiet_readings_ + 1 : 0;
  if (quiet_readings_ > 1) return;

  std::set<pid_t> own;
  std::vector<os::Process> roots;
  for (const Member& member : members_) {
    own.insert(member.pid);
    roots.push_back({member.pid});
  }
  std::set<pid_t> strangers;
  std::vector<os::Process> unknown;
  for (const std::string& name : os::list_folder("/proc")) {
    const auto pid = static_cast<pid_t>(parse_integer(name).value_or(0));
    if (pid == 0 || own.contains(pid)) continue;
    strangers.insert(pid);
    const auto process = strangers_.contains(pid) ? std::nullopt : os::find_process(pid);
    if (process) unknown.push_back(*process);
  }
  for (const os::Process& process : os::with_descendants(unknown, std::move(roots))) {
    if (strangers.erase(process.pid) > 0) members_.push_back({process.pid, process.started});
  }
  strangers_ = std::move(strangers);
}

bool TreeMeter::read_member(Member& member, TreeReading& reading) {
  const auto stat = os::stat_of(member.pid);
  if (!stat || stat->process.started != member.started) return false;

  TreeCounters& counters = reading.counters;
  const std::string io = proc_file(member.pid, "io");
  add_effort(*stat, io, reading.effort);
  counters.read_bytes += static_cast<double>(os::proc_entry(io, "\nread_bytes:").value_or(0));
  counters.written_bytes += static_cast<double>(os::proc_entry(io, "\nwrite_bytes:").value_or(0));
  counters.user_seconds += to_seconds(stat->children_user);
  counters.system_seconds += to_seconds(stat->children_system);
  if (member.pid == ::getpid()) return true;

  counters.user_seconds += to_seconds(stat->user);
  counters.system_seconds += to_seconds(stat->system);
  const double own = to_seconds(stat->user + stat->system);
  reading.busiest_seconds =
      std::max(reading.busiest_seconds, own - std::exchange(member.own_seconds, own));
  reading.waiting_for_disk += stat->state == 'D' ? 1 : 0;
  if (stat->name != member.name) {
    member.is_launcher = is_launcher(member.pid, stat->name);
    member.name = stat->name;
  }
  reading.has_launcher |= member.is_launcher && stat->state != 'Z';
  reading.pids.insert(member.pid);
  reading.processes.push_back(*stat);

  if (stat->resident != member.resident)
    std::tie(member.resident, member.mapped) = sizes_of(member.pid);
  // Until its sharing is measured, a fork is taken to share all that it was born with.
  const bool is_fork = stat->is_fork && member.pid != root_;
  if (!member.shared && is_fork) {
    member.shared = member.resident;
    member.mapped_when_measured = member.mapped;
  }
  return true;
}

// Workers map the same libraries and data, so of what has been mapped since measure_sharing() only
// the growth of the largest mapping counts.
Bytes TreeMeter::memory() const {
  Bytes sum;
  Bytes largest;
  Bytes most_mapped;
  Bytes most_mapped_before;
  for (const Member& member : members_) {
    const Bytes newly_mapped = std::max(member.mapped - member.mapped_when_measured, Bytes{});
    sum += std::max(member.resident - member.shared.value_or(Bytes{}) - newly_mapped, Bytes{});
    largest = std::max(largest, member.resident);
    most_mapped = std::max(most_mapped, member.mapped);
    most_mapped_before = std::max(most_mapped_before, member.mapped_when_measured);
  }
  return std::max(sum + std::max(most_mapped - most_mapped_before, Bytes{}), largest);
}

void TreeMeter::measure_sharing() {
  const auto holds_memory = [](const Member& member) { return member.resident > Bytes{}; };
  if (std::ranges::count_if(members_, holds_memory) < 2 || !sharing_throttle_.is_due()) return;
  const Duration before = own_cpu_time();
  for (Member& member : members_) {
    const std::string text = holds_memory(member) ? proc_file(member.pid, "smaps_rollup") : "";
    const auto resident = os::proc_entry(text, "\nRss:");
    const auto own_part = os::proc_entry(text, "\nPss:");
    if (!resident || !own_part) continue;
    member.shared = Bytes{(*resident - *own_part) * 1024};
    member.mapped_when_measured = member.mapped;
  }
  sharing_throttle_.spent(own_cpu_time() - before);
}

}  // namespace muster
