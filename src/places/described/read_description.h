// Reads one description, into which its base has been merged.
#pragma once

#include "places/described/description.h"

namespace muster::described {

// The result is of no use if there are errors.
Description read_description(const yaml::Node& name, const yaml::Node& body,
                             Diagnostics& diagnostics);

}  // namespace muster::described
