// The files that describe a submission to HTCondor.
#pragma once

#include <string>

#include "places/cluster/protocol/cluster.h"

namespace muster::htcondor {

inline constexpr int kAgainExitCode = 75;  // By which a job asks to be put back into the queue.
inline constexpr std::string_view kEventLog = "events.log";

// The folder below which lies all that travels with the jobs. Throws Error for a path that HTCondor
// cannot send.
std::string travel_root(const Submission& submission);

// Throws Error for a setting that cannot be written.
std::string submit_file(const Submission& submission);
std::string job_script(const Submission& submission);

// A submission that waits for others is the one node of a DAG, whose PRE script does the waiting.
// So it can also wait for jobs that an earlier launch has submitted.
std::string dag_file();
std::string dag_config();
std::string waiting_script(const Submission& submission);

}  // namespace muster::htcondor
