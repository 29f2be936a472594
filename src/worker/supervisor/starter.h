// A starter (see Command) is a fork of its supervisor, since loading the program anew would cost
// more than all that a small task does.
#pragma once

#include <string>
#include <vector>

#include "os/process.h"

namespace muster {

// How a supervisor calls Muster's commands, which lie in a higher layer.
struct StarterHooks {
  // Called before each fork, so that what all starters need is loaded once. Must not throw.
  void (*prepare)(const std::vector<std::string>& words) = nullptr;
  int (*run)(const std::vector<std::string>& words) = nullptr;  // Gives the exit status.
};
void set_starter_hooks(StarterHooks hooks);

// As os::spawn(), with `what.argv` as the command's words.
pid_t fork_starter(const os::Spawn& what);

}  // namespace muster
