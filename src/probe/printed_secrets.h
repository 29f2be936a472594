// Where a task has printed the value of a secret variable, so that a shell without that variable
// can hide it too. Only the place is noted, and nothing that tells of the value.
#pragma once

#include <string>
#include <vector>

#include "base/secrets.h"

namespace muster {

// Looks for this process's secrets in the first and last MiB of each log of the attempt that has
// just ended in `dir`. Ignores failure.
void note_printed_secrets(const std::string& dir);

// Reads the noted secrets back from a log such as "stderr.2.log", the longest first. A log is known
// by its stream and size, so a renamed one gives them, and an edited one does not.
std::vector<Secret> printed_secrets(const std::string& log);

}  // namespace muster
