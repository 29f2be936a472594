#pragma once

#include <string>

#include "formats/native/description.h"

namespace muster::native {

// Shell lines that make `conda activate`, `mamba activate` and `module load` work, as far as the
// step uses them. Those commands are functions that only an interactive or a login shell defines.
std::string shell_prelude(const StepSpec& step);

// A line to run after `setup` that notes the loaded modules. Empty if `setup` loads none.
std::string module_note(const StepSpec& step);

}  // namespace muster::native
