#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/htcondor/machine.h"

namespace muster::cli {

// The cards that this process may use. `devices` is that of --devices. Throws UsageError.
std::vector<htcondor::Gpu> gpus_for_matching(std::optional<std::string> devices);

}  // namespace muster::cli
