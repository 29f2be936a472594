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

// The order in which the campaign lists its parameters' words, as "order=NAME=DIGEST DIGEST...".
// The digests are hexadecimal, and stand for the words since those may be secret.
std::vector<std::string> listed_orders(const Description& description);

}  // namespace muster::native
