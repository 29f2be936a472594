// The environment variables that are a script's settings.
#pragma once

#include <string>
#include <vector>

#include "formats/sbatch/script.h"
#include "model/command.h"

namespace muster::sbatch {

// Those of `environment`, as "NAME=value", that the script takes as its settings: in `LR=0.1 sbatch
// job.sh`, LR. Leaves out what describes the machine, the user or the job.
Variables settings_among(const std::vector<std::string>& environment, const Script& script);

}  // namespace muster::sbatch
