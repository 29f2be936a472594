// The value of `notify`, which a campaign and the config file write alike.
#pragma once

#include <string>

#include "text/yaml.h"

namespace muster {

// A command for a shell. Empty where the value switches notices off. Throws UsageError.
std::string read_notify(const yaml::Node& value);

}  // namespace muster
