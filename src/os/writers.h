#pragma once

#include <sys/types.h>

#include <span>
#include <string>
#include <vector>

namespace muster::os {

// Whether a process on this host has any of these files open for writing. For files that are not
// ours, or are on a network, only processes that we may look into are seen.
bool is_being_written(std::span<const std::string> paths);

// Those of such processes that we may look into. Looks at all of their descriptors.
std::vector<pid_t> visible_writers(std::span<const std::string> paths);

}  // namespace muster::os
