// A starter (see Command) is a fork of its supervisor, since loading the program anew would cost
// more than all that a small task does.
#pragma once

#include <string>
#include <vector>

#include "os/process.h"

namespace muster {

// What runs one of Muster's commands, and gives its exit status.
using CommandRunner = int (*)(const std::vector<std::string>& words);
void set_command_runner(CommandRunner runner);

// As os::spawn(), with `what.argv` as the command's words.
pid_t fork_starter(const os::Spawn& what);

}  // namespace muster
