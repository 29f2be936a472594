// Measures one command, or a process that is running already, without a campaign.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/units.h"
#include "model/trace.h"
#include "model/trace_context.h"
#include "model/usage.h"

namespace muster {

struct Profile {
  int exit_code = 0;  // 128 + N after signal N.
  double seconds = 0;
  Usage usage;
  Trace trace;
  TraceContext context;
  int unused_cards = 0;  // Visible cards that stayed idle. The trace leaves them out.
  std::string csv;
};

struct Sampling {
  Duration interval{};
  std::optional<std::string> mirror;  // A plain file that gets every sample as it is taken.
};

// The command has this process's streams and terminal, and gets the signals that are sent to this
// process. Gives exit code 127 or 126 and an empty `csv` if it cannot be started.
Profile profile_command(const std::vector<std::string>& argv, const Sampling& sampling);

// Measures until `pid` ends, or this process is interrupted. Throws UsageError if there is no such
// process.
Profile profile_process(pid_t pid, const Sampling& sampling);

}  // namespace muster
