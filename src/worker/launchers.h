// Reads from a command how many processes it has torchrun, mpirun or srun start.
#pragma once

#include <string>
#include <vector>

#include "model/resources.h"

namespace muster {

// At least one, and at least the request's ranks. Where a launcher's number cannot be read, it is
// taken to be that of the task's cards. Without cards it is that of its CPUs, and at least two.
int processes_on_node(const std::vector<std::string>& argv, const Request& request);

}  // namespace muster
