// How a step's tasks meet those of the steps that it needs, follows, picks from or is stopped by.
#pragma once

#include "formats/native/outline.h"

namespace muster::native {

// Links the last step of `outline`. The earlier steps must be complete.
void link_last_step(const Description& description, Outline& outline, Diagnostics& diagnostics);

// Call once all steps are outlined, since a stop rule may name a later step.
void link_stop_rules(const Description& description, Outline& outline, Diagnostics& diagnostics);

}  // namespace muster::native
