// Turns a checked description into tasks and gates.
#pragma once

#include "formats/native/description.h"
#include "formats/native/outline.h"
#include "formats/native/space.h"
#include "model/campaign.h"

namespace muster::native {

// What the commands of the tasks need besides their parameters.
struct Expansion {
  Bindings constants;
  Composites composites;
};

// Adds to `campaign`, which is incomplete if errors are reported.
Expansion expand(const Description& description, const Outline& outline, Space& space,
                 Campaign& campaign, Diagnostics& diagnostics);

}  // namespace muster::native
