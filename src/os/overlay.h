// Shows a process other content at some paths, while the rest of the machine sees no change.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace muster::os {

// Bind mounts in a mount namespace of the process's own. Without root that takes a user namespace,
// in which the user keeps their ids, and programs that are setuid do not work.
class Overlay {
 public:
  Overlay();

  void add(std::string content, std::string path);

  // Tries the overlay on a process that does nothing.
  bool works() const;
  // For a child between vfork() and exec: makes only system calls. Leaves errno set on failure.
  bool enter() const;

 private:
  std::vector<std::pair<std::string, std::string>> files_;
  std::string user_map_;
  std::string group_map_;
};

}  // namespace muster::os
