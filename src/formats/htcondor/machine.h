// This machine and its GPUs, in the attributes by which HTCondor describes a slot.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "base/units.h"
#include "formats/htcondor/classad/expression.h"

namespace muster::htcondor {

// What is empty is unknown, and gives no attribute.
struct Gpu {
  std::string id;     // As in Card.
  std::string label;  // As in Card.
  std::string name;
  std::optional<Bytes> memory;
  std::optional<double> capability;
  std::string driver;
  std::optional<int> cuda;  // 12040 for 12.4.
};

const classad::Ad& platform_ad();  // Arch, OpSys and their kin.
classad::Ad machine_ad(int cpus, Bytes memory, const std::string& folder_on_disk);

// What a job is matched against.
struct Slot {
  classad::Ad ad;   // Has the GPU's properties as CUDACapability and as GPUs_Capability.
  classad::Ad gpu;  // Has the GPU's properties as Capability.
};

// `chosen` is one of `gpus`, or null. What the site says of a GPU, in any spelling, wins.
Slot slot_of(const classad::Ad& machine, const classad::Ad& site, std::span<const Gpu> gpus,
             const Gpu* chosen);

// Gives `machine` the properties of `gpu`, in both spellings.
void publish(const classad::Ad& gpu, classad::Ad& machine);

// "Capability" for any of its spellings. Empty for what is no property of a GPU.
std::string_view gpu_property(std::string_view attribute);

}  // namespace muster::htcondor
