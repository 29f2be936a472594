// One attempt of a job: what HTCondor's starter and shadow do around its program.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "formats/htcondor/job_order.h"
#include "model/progress.h"

namespace muster::htcondor {

// What to give to leave_verdict(). An exit code of zero means success, whatever the job's own was.
struct JobEnd {
  int exit_code = 0;
  Ending ending = Ending::kExited;
  std::string reason;
};

// Blocks signals for good, and changes the working folder. `describe_machine` is for $$().
JobEnd run_job(JobOrder order, std::vector<std::string> argv, const std::string& task_folder,
               std::function<classad::Ad()> describe_machine);

}  // namespace muster::htcondor
