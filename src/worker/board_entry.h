// A run's entry on the board of runs, as text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "os/process_table.h"
#include "schedule/other_runs.h"

namespace muster {

struct BoardEntry {
  RunClaim claim;
  std::string scope;     // Only runs of the same scope share with each other.
  std::string journals;  // The folder of the run's supervisors.
  os::Host host;
  os::Process runner;
  // If set, the runner has found itself alone, and until then starts tasks without posting them.
  std::optional<Instant> alone_until;
};

// The text marks its own end, so it can be written over a longer one.
std::string encode(const BoardEntry& entry);
std::optional<BoardEntry> decode_board_entry(std::string_view text);  // Nothing if it is cut off.

}  // namespace muster
