// The four kinds of set. Private to this module.
#pragma once

#include "formats/jube/benchmark.h"

namespace muster::jube {

// Adds the set to those of its kind.
void read_set(const Element& element, Benchmark& benchmark, Diagnostics& diagnostics);

Operation read_operation(const Element& element, Diagnostics& diagnostics);

}  // namespace muster::jube
