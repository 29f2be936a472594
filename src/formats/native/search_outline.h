// Which steps and parameters a search concerns, and in what way.
#pragma once

#include "formats/native/outline.h"

namespace muster::native {

// For the last step of `outline`, before it is linked: finds what it has of the searched
// parameters.
void note_drawn_params(const Description& description, Outline& outline);

// The parameters that make one setting of a step that is not a follower. Tasks that differ only in
// its others are repeats of that setting.
NameSet setting_params_of(StepIndex step, const Description& description, const Outline& outline);

// Call once all steps are outlined.
void outline_search(const Description& description, Outline& outline, Diagnostics& diagnostics);

// The step's parameters among `names`, and all that those use, in order of use.
ParamList with_sources(NameSet names, const StepSpec& step, const Description& description);

}  // namespace muster::native
