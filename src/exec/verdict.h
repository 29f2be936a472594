// How a starter (see Command) tells its supervisor more than an exit code can: by a file in the
// task's folder. It counts only if the starter then ends by itself.
#pragma once

#include <string>

#include "model/progress.h"

namespace muster {

// `ending` is kExited, to put words to the exit code, or kPaused, kSaved or kGivenUp.
void leave_verdict(const std::string& dir, Ending ending, const std::string& reason);

// Amends `outcome` by the verdict in `dir`, if there is one, and removes that.
void take_verdict(const std::string& dir, Outcome& outcome);

}  // namespace muster
