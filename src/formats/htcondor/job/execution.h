// One run of a job's program, from its start to its exit.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/htcondor/job/policy.h"
#include "formats/htcondor/job/streams.h"
#include "os/events.h"

namespace muster::htcondor {

struct Program {
  std::string path;
  std::vector<std::string> argv;
  std::vector<std::string> environment;  // "NAME=value"
};

struct Execution {
  Termination termination;
  int evicted_by = 0;                    // The signal by which this process was told to end.
  std::optional<Policy::Action> action;  // Set if the policy ended the program.
};

int kill_signal_of(const Policy& policy);

// `signals` must have SIGCHLD. Any other signal is passed on as the job's `kill_sig`. Throws Hold
// if the program cannot be started.
Execution execute(const Program& program, Streams& streams, Policy& policy, os::Signals& signals);

}  // namespace muster::htcondor
