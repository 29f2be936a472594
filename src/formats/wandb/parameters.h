// A sweep's `parameters`.
#pragma once

#include <vector>

#include "formats/wandb/sweep.h"

namespace muster::wandb {

// Nested ones come by themselves, all sorted by their paths, and still without names.
std::vector<Parameter> read_parameters(const yaml::Node& node, Method method,
                                       Diagnostics& diagnostics);

}  // namespace muster::wandb
