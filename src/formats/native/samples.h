// Which of the plain random draws a campaign takes, so that no setting comes twice.
#pragma once

#include "formats/native/space.h"

namespace muster::native {

// Whether two draws of the parameter may have the same value.
bool may_repeat(const ParamSpec& param);

// Pins the axis of samples to the first draws that differ from all before them. Warns if there are
// fewer than `samples`. Throws Mistake.
void skip_repeated_samples(const Description& description, const Bindings& constants, Space& space,
                           Diagnostics& diagnostics);

}  // namespace muster::native
