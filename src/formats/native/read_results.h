// The `results` of a campaign file.
#pragma once

#include <string>
#include <vector>

#include "formats/native/description.h"

namespace muster::native {

// Gives the settings as "OPTION=VALUE", for the options of `muster results` and `muster report`.
// `description` must have its parameters and steps, against which names are checked.
std::vector<std::string> read_results(const yaml::Node& node, const Description& description,
                                      Diagnostics& diagnostics);

}  // namespace muster::native
