#pragma once

#include "cli/common/command.h"

namespace muster::cli {

// The starter (see model/command.h) of a submit file's job.
Exit htcondor_job_command(const Words& words);

}  // namespace muster::cli
