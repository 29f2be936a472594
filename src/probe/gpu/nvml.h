// NVIDIA's cards, through its management library, which is loaded at run time.
#pragma once

#include <sys/types.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"

namespace muster {

// No process that computes on a card holds less of its memory.
inline constexpr Bytes kSmallestContext = 64_MiB;

// A whole card, or one slice of a card in MIG mode. A sliced card is not listed itself.
struct GpuDevice {
  std::string uuid;  // "GPU-..." or "MIG-...". Empty if the driver does not tell.
  std::string name;
  // The card's number for CUDA under CUDA_DEVICE_ORDER=PCI_BUS_ID. A slice has that of its card.
  int index = 0;
  bool is_slice = false;
  std::optional<double> capability;  // CUDA's compute capability.

  // The same in every run on this machine: the UUID, or else "index:N".
  std::string id() const { return uuid.empty() ? "index:" + std::to_string(index) : uuid; }
};

struct GpuDriverVersion {
  std::string name;         // Such as "550.54.14". Empty if the driver does not tell.
  std::optional<int> cuda;  // The newest CUDA that the driver supports: 12040 for 12.4.
};

struct GpuProcess {
  pid_t pid = 0;  // In a container this may be the host's pid. Never signal it.
  std::optional<Bytes> memory;
  bool computes = false;  // Directly, or as a client of MPS.
  bool draws = false;
};

// An empty member is unknown, which is not the same as zero.
struct GpuReading {
  bool is_lost = false;        // The card has stopped answering.
  bool is_exclusive = false;   // Its compute mode admits one process at a time.
  std::optional<Bytes> total;  // What programs can have: without the driver's reserve, if known.
  std::optional<Bytes> free;

  std::optional<int> utilisation;                    // Percent of the time.
  std::optional<std::vector<GpuProcess>> processes;  // Each pid once.
  bool shares_main_memory = false;  // If set, `total` and `free` are the machine's.
};

struct GpuActivity {
  std::optional<double> watts;
  std::optional<bool> is_throttled;                      // By heat or by the hardware.
  std::optional<std::map<pid_t, double>> process_loads;  // Percent, without idle processes.
};

class Nvml {
 public:
  // Never throws. Without a working driver there are no devices, and problem() says why.
  Nvml();
  ~Nvml();

  bool works() const { return problem_.empty(); }
  const std::string& problem() const { return problem_; }

  const std::vector<GpuDevice>& devices() const { return devices_; }
  GpuDriverVersion version() const;
  GpuReading read(size_t device) const;
  // The process loads cover the time after `latest_sample`, which starts at zero and is advanced.
  GpuActivity activity(size_t device, uint64_t& latest_sample) const;

  // Sentences on what cannot be used or read here, and why.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  struct Library;

  std::unique_ptr<Library> library_;
  std::string problem_;
  std::vector<GpuDevice> devices_;
  std::vector<std::string> notes_;
};

}  // namespace muster
