// How a step's tasks meet those of the steps that it needs, follows, picks from or is stopped by.
#pragma once

#include "formats/native/outline.h"

namespace muster::native {

// The last step of `outline` is the one to link. The earlier ones are complete.
void link_last_step(const Description& description, Outline& outline, Diagnostics& diagnostics);

// For when all steps are there, since a rule names a step that comes later.
void link_stop_rules(const Description& description, Outline& outline, Diagnostics& diagnostics);

}  // namespace muster::native
