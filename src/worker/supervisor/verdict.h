// How a starter (see Command) tells its supervisor more than an exit code can: by a file in the
// task's folder. The verdict counts only if the starter then ends by itself.
#pragma once

#include <string>

#include "model/progress.h"

namespace muster {

// `ending` is kExited, to put words to the exit code, or kPaused, kSaved or kGivenUp.
void leave_verdict(const std::string& dir, Ending ending, const std::string& reason);

// Amends `outcome` by the verdict in `dir`, if there is one, and removes the verdict's file.
void take_verdict(const std::string& dir, Outcome& outcome);

// Lets the processes that the starter leaves behind live on, if the starter ends by itself.
void ask_to_spare_leftovers(const std::string& dir);
bool take_request_to_spare_leftovers(const std::string& dir);

}  // namespace muster
