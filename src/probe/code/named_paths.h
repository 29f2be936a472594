// The paths that a command names, as far as its text tells.
#pragma once

#include <set>
#include <string>

#include "model/command.h"

namespace muster {

// All paths are absolute. Any word counts, also after "NAME=" or "python -m", so most do not exist.
struct NamedPaths {
  std::set<std::string> all;
  std::set<std::string> redirected;      // Written by the shell, as after ">" or "tee".
  std::set<std::string> likely_outputs;  // Also what follows an option such as "--out".
  std::set<std::string> in_home;         // Written with "~" or "$HOME".
};

NamedPaths paths_named_by(const Command& command);

}  // namespace muster
