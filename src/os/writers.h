#pragma once

#include <span>
#include <string>

namespace muster::os {

// Whether a process on this host has any of these files open for writing. For files that are not
// ours, or are on a network, only processes that we may look into are seen.
bool is_being_written(std::span<const std::string> paths);

}  // namespace muster::os
