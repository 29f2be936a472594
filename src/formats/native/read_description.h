#pragma once

#include <string>

#include "formats/native/description.h"
#include "text/yaml.h"

namespace muster::native {

// Reads all that it can and reports the rest. Relative paths start from `home`.
Description read_description(const yaml::Node& root, const std::string& home,
                             Diagnostics& diagnostics);

}  // namespace muster::native
