// How the shell of a second `muster run` differs from the runner's, whose environment tasks get.
#pragma once

#include <string>

#include "cli/run_options.h"
#include "store/holder.h"

namespace muster::cli {

// What the user has plainly chosen for the tasks in a shell.
struct ShellChoices {
  std::string python;  // The program of an activated environment, or empty.
  Words variables;     // Those that the campaign's text reads, each as NAME=DIGEST.
};

// Of this shell. Leaves out secrets, and what `launch` carries itself.
ShellChoices shell_choices(const RunOptions& options, const LaunchOptions& launch);

// In the runner. Throws UsageError if tasks would get something else than was chosen.
void require_same_choices(const ShellChoices& asked);

// The variables in which this shell and the runner differ. None if the runner is elsewhere.
Words variables_unlike(const Holder& runner);

inline constexpr const char* kReplaceRunnerHint =
    "'kill -KILL' of the runner leaves its tasks running, and this command then adopts them";

}  // namespace muster::cli
