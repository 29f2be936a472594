#pragma once

#include "formats/native/description.h"

namespace muster::native {

// Puts each parameter after those that it uses, and each step after those that it needs, and
// otherwise keeps the file's order. Cycles, and needs of unknown steps, are reported and cut.
void put_in_order(Description& description, Diagnostics& diagnostics);

}  // namespace muster::native
