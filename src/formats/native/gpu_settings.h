// `gpus` and `gpu_memory`.
#pragma once

#include "formats/native/description.h"

namespace muster::native {

// Both throw Error. `gpu_memory` must be set first.
void set_gpu_memory(GpuRequest& request, std::string_view value);
void set_gpus(GpuRequest& request, std::string_view value);

uint64_t command_number(const Campaign& campaign, const StepSpec& step);  // As in Step.

// For `gpu_memory: auto`: the number of the tasks that one is learned from, in this run and in
// later ones. They have the same command, and the same values of any parameters in `gpu_memory_by`.
uint64_t profile_number(uint64_t command, const StepSpec& step, const Params& params);

}  // namespace muster::native
