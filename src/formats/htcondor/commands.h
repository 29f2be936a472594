// The Command of a job.
#pragma once

#include <string>
#include <vector>

#include "formats/htcondor/job.h"
#include "formats/htcondor/placing.h"
#include "model/command.h"

namespace muster::htcondor {

// The command as the submit file states it.
Command stated_command(const Job& job, const Terms& terms, const SourceOptions& options,
                       std::vector<std::string> inputs);

// Adds the starter's order, and what HTCondor gives every job. The job's order must have its ads.
void prepare_to_start(Command& command, const Job& job, const SourceOptions& options,
                      const std::string& task_folder, int cpus);

}  // namespace muster::htcondor
