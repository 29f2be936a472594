// A campaign's `search`.
#pragma once

#include "formats/native/description.h"
#include "text/yaml.h"

namespace muster::native {

SearchSpec read_search(const yaml::Node& node);  // Throws Mistake.

// Call once the parameters have their names. Finds the seeds, and lets a grid keep the file's
// order.
void settle_search(Description& description, Diagnostics& diagnostics);

}  // namespace muster::native
