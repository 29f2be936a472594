// Places in a Campaign's lists. Unlike ids, they mean nothing to the next launch.
#pragma once

#include <cstdint>

namespace muster {

using StepIndex = uint32_t;
using KindIndex = uint32_t;
using TaskIndex = uint32_t;
using GateIndex = uint32_t;
using CheckpointIndex = uint32_t;

}  // namespace muster
