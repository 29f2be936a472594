// What `gpu_memory: auto` has learned, kept for later runs under $XDG_CACHE_HOME/muster.
#pragma once

#include <cstdint>
#include <optional>

#include "model/gpu.h"

namespace muster {

// Neither function throws: without the cache a run merely learns again.
std::optional<GpuProfile> recall_profile(uint64_t number);
void remember_profile(uint64_t number, const GpuProfile& profile);

}  // namespace muster
