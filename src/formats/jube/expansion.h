// Makes a step's workpackages: the cross product of its parameters' values.
#pragma once

#include <vector>

#include "formats/jube/workpackage.h"

namespace muster::jube {

struct StepExpansion {
  std::vector<Workpackage> workpackages;
  // The parameter on which the step's sets disagree with the parents, if that leaves none.
  const Parameter* disputed = nullptr;
};

// Whether `a` and `b` can be parents of one workpackage.
bool agree(const Workpackage& a, const Workpackage& b);

// The workpackages of `step` that descend from `parents`, one from each step that it depends on.
// Their ids start at `first_id`. Warnings go to `diagnostics`. Throws InputError.
StepExpansion expand_step(const Context& context, size_t step,
                          const std::vector<const Workpackage*>& parents, WorkpackageId first_id,
                          Diagnostics& diagnostics);

// Evaluates anew the parameters whose `update_mode` asks for that. Throws InputError.
void update_for_cycle(const Context& context, Workpackage& workpackage, int cycle);

}  // namespace muster::jube
