// Which parameters each step has and sees, and how its tasks meet those of the steps that it needs.
#pragma once

#include <vector>

#include "formats/native/description.h"

namespace muster::native {

struct Link {
  StepIndex step = 0;
  Until until = Until::kDone;
  NameSet shared;        // Tasks that agree on these belong together.
  bool fans_in = false;  // The needed step varies over more than these.
};

struct StepOutline {
  NameSet carried;          // The campaign's parameters that its tasks have.
  NameSet visible;          // Those, and the campaign's constants.
  NameSet promoted;         // Derived ones that tell its tasks apart, since it lacks their sources.
  NameSet params;           // All that its tasks have: the carried ones and its own.
  NameSet identity;         // Those of them that make a task's identity.
  NameSet varied;           // Those of them that may differ between tasks.
  std::vector<Link> links;  // One for each of its needs.
};

struct Outline {
  NameSet constants;  // The campaign's parameters that have one value throughout.
  std::vector<StepOutline> steps;
};

// `description` must be in order. Marks the derived parameters that are late.
Outline make_outline(Description& description, Diagnostics& diagnostics);

}  // namespace muster::native
