// Finds what is valid YAML, but is unlikely to mean what its author meant.
#pragma once

#include "base/diagnostics.h"
#include "text/yaml.h"

namespace muster::native {

// Warns of look-alike characters, of lists that are one value, and of commands that fall apart.
// A command that loses the line end after a backslash is an error.
void check_pasted_text(const yaml::Node& root, Diagnostics& diagnostics);

}  // namespace muster::native
