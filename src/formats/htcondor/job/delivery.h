#pragma once

#include <string>

#include "formats/htcondor/job_order.h"

namespace muster::htcondor {

// Puts the output, the files and the events of a remote job where `order` wants them. Throws Error;
// what has not arrived then stays in the task's folder, for another try.
void deliver(const JobOrder& order, const std::string& task_folder);

}  // namespace muster::htcondor
