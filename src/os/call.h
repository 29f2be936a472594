// Calling another program for its answer.
#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/units.h"

namespace muster::os {

inline constexpr Duration kHelperLimit = std::chrono::seconds(30);  // For the likes of git.
inline constexpr Duration kScriptLimit = std::chrono::minutes(10);  // For a user's own command.

// MUSTER_CALL_LIMIT in seconds, or else `usual`.
Duration call_limit(Duration usual);

struct Call {
  std::vector<std::string> argv;  // The program is looked for on the PATH.
  // The program's process group is killed at `limit`, or a little past `most_bytes` of output.
  Duration limit = call_limit(kHelperLimit);
  size_t most_bytes = SIZE_MAX;
  std::optional<std::vector<std::string>> environment;  // In place of this process's.
  bool shows_errors = false;  // The program writes to this process's stderr.
  int held = -1;              // A descriptor, and so a lock, that the program keeps while it lives.
  std::stop_token stop;       // Ends the wait, and leaves the program to end by itself.
};

struct Answer {
  std::optional<int> exit_code;  // As in a shell, 127 for a program that cannot be run.
  int signal = 0;                // That ended the program instead.
  bool is_late = false;
  std::string out;
  std::string err;

  bool is_ok() const { return exit_code == 0; }
  std::string complaint() const;  // What went wrong, on one line.
};

Answer call(const Call& call);

}  // namespace muster::os
