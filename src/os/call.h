// Calling another program for its answer.
#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/units.h"

namespace muster::os {

inline constexpr Duration kHelperLimit = std::chrono::seconds(30);  // For git and the like.
inline constexpr Duration kScriptLimit = std::chrono::minutes(10);  // For a user's own command.

// MUSTER_CALL_LIMIT in seconds, or else `usual`.
Duration call_limit(Duration usual);

struct Call {
  std::vector<std::string> argv;  // The program is looked for on the PATH.
  // The program's process group is killed at `limit`, or a little past `most_bytes` of output.
  Duration limit = call_limit(kHelperLimit);
  size_t most_bytes = SIZE_MAX;
  std::optional<std::vector<std::string>> environment;  // Replaces this process's.
  // The answer is whole only once all that the program has started have closed its output. So it is
  // with a site's wrapper that pipes a command through a filter.
  bool awaits_helpers = false;
  bool shows_errors = false;  // The program writes to this process's stderr.
  int held = -1;              // A descriptor, and so a lock, that the program keeps while it lives.
  std::stop_token stop;       // Ends the wait, and leaves the program to end by itself.
};

struct Answer {
  std::optional<int> exit_code;  // 127 if the program cannot be run, as in a shell.
  int signal = 0;                // The signal that ended the program, if one did.
  bool is_late = false;
  std::string out;
  std::string err;

  bool is_ok() const { return exit_code == 0; }
  std::string complaint() const;  // What went wrong, on one line.
};

Answer call(const Call& call);

}  // namespace muster::os
