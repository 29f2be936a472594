// Which cards a run may use, and what tasks are to call them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "probe/gpu/nvml.h"

namespace muster {

struct PoolCard {
  std::string id;                // As GpuDevice::id() gives it.
  std::string label;             // The card's entry in a task's CUDA_VISIBLE_DEVICES.
  std::optional<size_t> device;  // The card's place in Nvml::devices(), if it can be read.
  bool is_slice = false;
};

struct GpuPool {
  std::vector<PoolCard> cards;
  bool needs_pci_order = false;  // The labels hold only under CUDA_DEVICE_ORDER=PCI_BUS_ID.
  std::string why_empty;         // Set if there are no cards.
  std::vector<std::string> notes;
};

struct PoolChoice {
  std::optional<std::string> devices;  // --devices
  std::optional<std::string> visible;  // The inherited CUDA_VISIBLE_DEVICES.
  std::optional<std::string> order;    // The inherited CUDA_DEVICE_ORDER.
};

// `driver_problem` is empty if the driver works. Throws UsageError for a bad --devices.
GpuPool choose_pool(const std::vector<GpuDevice>& devices, const std::string& driver_problem,
                    const PoolChoice& choice);

}  // namespace muster
