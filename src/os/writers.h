// Which processes have which files open for writing.
#pragma once

#include <sys/types.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace muster::os {

// Whether a process on this host has any of these files open for writing. For files that are not
// ours, or are on a network, only processes that we may look into are seen.
bool is_being_written(std::span<const std::string> paths);

// Those of such processes that we may look into. Looks at all of their descriptors.
std::vector<pid_t> visible_writers(std::span<const std::string> paths);

struct OpenForWriting {
  std::string path;
  int fd = 0;
};

// The files and devices that `pid` has open for writing, among those whose paths `is_wanted` takes.
std::vector<OpenForWriting> files_written_by(pid_t pid, bool (*is_wanted)(std::string_view path));
bool appends(pid_t pid, int fd);  // True also where that cannot be told.

}  // namespace muster::os
