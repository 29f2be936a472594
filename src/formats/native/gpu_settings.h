// `gpus` and `gpu_memory`.
#pragma once

#include "formats/native/description.h"

namespace muster::native {

// Both throw Error. `gpu_memory` must be set first.
void set_gpu_memory(GpuRequest& request, std::string_view value);
void set_gpus(GpuRequest& request, std::string_view value);

// For `gpu_memory: auto`: the number that like tasks share, in this run and in later ones. They
// have the same campaign, command, and values of the parameters that bear on memory.
uint64_t profile_number(const Campaign& campaign, const StepSpec& step, const Params& params);

}  // namespace muster::native
