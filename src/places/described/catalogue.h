// All descriptions: the built-in one, and those under `clusters:` in the config file.
#pragma once

#include <string>
#include <vector>

#include "places/described/description.h"

namespace muster::described {

// `clusters` may be blank. No description may have a name in `taken`. One with a mistake is left
// out, even if it only amends the built-in one, which might be another cluster.
std::vector<Description> read_catalogue(const yaml::Node& clusters,
                                        const std::vector<std::string>& taken,
                                        Diagnostics& diagnostics);

}  // namespace muster::described
