// How much of this machine this process may use.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/units.h"

namespace muster::os {

struct Limits {
  std::optional<int> cpus;
  std::optional<Bytes> memory;
  uint64_t cgroup = 0;  // Names the innermost cgroup that sets one of them, also across containers.
};

// The tightest limits of this process's cgroups and their ancestors, in version 1 or 2. A CPU quota
// is rounded down, but not to zero. `root` is put before every path that is read.
Limits cgroup_limits(const std::string& root = "");

// How many processes the kernel has killed in this process's cgroup for want of memory.
int64_t out_of_memory_kills(const std::string& root = "");

// The affinity mask of a thread, by default this one, in ascending order.
std::vector<int> allowed_cpus(pid_t thread = 0);

// These go by the affinity mask, the machine's memory and the cgroups.
int usable_cpus();
Bytes usable_memory();

}  // namespace muster::os
