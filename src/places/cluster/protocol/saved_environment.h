// Carries the submitting shell's variables to a job, through a file that only the user can read.
#pragma once

#include <string>
#include <string_view>

namespace muster {

void save_environment(const std::string& folder, bool (*stays_behind)(std::string_view name));

enum class Precedence {
  kShell,
  kCluster,  // What the cluster has set wins, except for search paths and HOME.
};

// Lines of bash for a job's script. They come before the set-up lines, which must see the variables
// and may change them.
std::string restoration_lines(const std::string& folder, Precedence precedence);

}  // namespace muster
