#include "os/limits.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/strings.h"
#include "os/file.h"
#include "os/path.h"

namespace muster::os {
namespace {

bool lists(std::string_view comma_separated, std::string_view name) {
  return std::ranges::count(split(comma_separated, ','), name) > 0;
}

// This process's cgroup for a version 1 controller, or in version 2 if `controller` is empty.
std::optional<std::string> own_cgroup(const std::string& root, std::string_view controller) {
  const std::string text = read_file(root + "/proc/self/cgroup").value_or("");
  for (const std::string_view line : split(text, '\n')) {
    const auto fields = split(line, ':');  // ID:CONTROLLERS:PATH
    if (fields.size() >= 3 && lists(fields[1], controller)) {
      return std::string(line.substr(fields[0].size() + fields[1].size() + 2));
    }
  }
  return std::nullopt;
}

// The folders of own_cgroup() and of its ancestors, as far up as is mounted.
std::vector<std::string> cgroup_folders(const std::string& root, std::string_view controller) {
  const auto cgroup = own_cgroup(root, controller);
  if (!cgroup) return {};
  const std::string mounts = read_file(root + "/proc/self/mountinfo").value_or("");
  std::vector<std::string> folders;
  for (const std::string_view line : split(mounts, '\n')) {
    // ID PARENT DEVICE ROOT MOUNT-POINT ... - TYPE SOURCE OPTIONS
    const auto fields = split(line, ' ');
    if (fields.size() < 10) continue;
    const std::string_view type = fields[fields.size() - 3];
    if (controller.empty() ? type != "cgroup2"
                           : type != "cgroup" || !lists(fields.back(), controller)) {
      continue;
    }
    // A container sees its own cgroup at the mount point, whatever that is called outside.
    folders.push_back(root + replace_all(std::string(fields[4]), "\\040", " "));
    for (const auto part : split(path_inside(*cgroup, fields[3]).value_or(""), '/')) {
      if (!part.empty()) folders.push_back(join_path(folders.back(), part));
    }
  }
  return folders;
}

// The positive number in one field of a file. "max" and -1 both mean that there is no limit.
std::optional<int64_t> read_limit(const std::string& path, size_t field = 0) {
  const std::string text = read_file(path).value_or("");
  const auto fields = split(trim(text), ' ');
  const auto number = field < fields.size() ? parse_integer(fields[field]) : std::nullopt;
  return number > 0 ? number : std::nullopt;
}

void tighten_cpus(Limits& limits, const std::string& folder, std::optional<int64_t> quota,
                  std::optional<int64_t> period) {
  if (!quota || !period) return;
  limits.cgroup = inode_of(folder);
  const int cpus = static_cast<int>(std::clamp<int64_t>(*quota / *period, 1, 1 << 20));
  limits.cpus = std::min(limits.cpus.value_or(cpus), cpus);
}

void tighten_memory(Limits& limits, const std::string& folder, std::optional<int64_t> bytes) {
  // Version 1 writes "no limit" as nearly the largest integer.
  if (!bytes || *bytes > int64_t{1} << 60) return;
  limits.cgroup = inode_of(folder);
  limits.memory = std::min(limits.memory.value_or(Bytes{*bytes}), Bytes{*bytes});
}

}  // namespace

Limits cgroup_limits(const std::string& root) {
  Limits limits;
  for (const std::string& folder : cgroup_folders(root, "")) {
    tighten_cpus(limits, folder, read_limit(folder + "/cpu.max", 0),
                 read_limit(folder + "/cpu.max", 1));
    tighten_memory(limits, folder, read_limit(folder + "/memory.max"));
    tighten_memory(limits, folder, read_limit(folder + "/memory.high"));
  }
  for (const std::string& folder : cgroup_folders(root, "cpu")) {
    tighten_cpus(limits, folder, read_limit(folder + "/cpu.cfs_quota_us"),
                 read_limit(folder + "/cpu.cfs_period_us"));
  }
  for (const std::string& folder : cgroup_folders(root, "memory")) {
    tighten_memory(limits, folder, read_limit(folder + "/memory.limit_in_bytes"));
  }
  return limits;
}

int64_t out_of_memory_kills(const std::string& root) {
  for (const auto& [controller, file] :
       {std::pair("memory", "/memory.oom_control"), {"", "/memory.events"}}) {
    const std::vector<std::string> folders = cgroup_folders(root, controller);
    const std::string text = folders.empty() ? "" : read_file(folders.back() + file).value_or("");
    for (const std::string_view line : split(text, '\n')) {
      if (line.starts_with("oom_kill ")) return parse_integer(split(line, ' ').back()).value_or(0);
    }
  }
  return 0;
}

std::vector<int> allowed_cpus(pid_t thread) {
  std::array<cpu_set_t, 8> mask{};  // One set holds only 1,024 CPUs.
  const bool is_known = ::sched_getaffinity(thread, sizeof(mask), mask.data()) == 0;
  const int64_t count =
      is_known ? CPU_COUNT_S(sizeof(mask), mask.data()) : ::sysconf(_SC_NPROCESSORS_ONLN);
  std::vector<int> cpus;
  for (int cpu = 0; std::ssize(cpus) < count; ++cpu) {
    if (!is_known || CPU_ISSET_S(cpu, sizeof(mask), mask.data())) cpus.push_back(cpu);
  }
  return cpus;
}

int usable_cpus() {
  const int allowed = static_cast<int>(allowed_cpus().size());
  return std::min(allowed, cgroup_limits().cpus.value_or(allowed));
}

Bytes usable_memory() {
  const Bytes installed{::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE)};
  return std::min(installed, cgroup_limits().memory.value_or(installed));
}

}  // namespace muster::os
