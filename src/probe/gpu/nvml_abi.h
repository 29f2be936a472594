// The part of NVML's binary interface that Muster uses, so that it builds without NVIDIA's toolkit.
// tests/e2e/probe/test_nvml_layouts.py compares it with nvml.h.
#pragma once

#include <cstddef>
#include <cstdint>

namespace muster::nvml {

using Handle = struct OpaqueDevice*;

// A call may give other values too.
enum class Status : int {
  kSuccess = 0,
  kNotSupported = 3,
  kNoPermission = 4,
  kNotFound = 6,
  kInsufficientSize = 7,
  kDriverNotLoaded = 9,
  kFunctionNotFound = 13,
  kGpuIsLost = 15,
  kVersionMismatch = 18,  // Between the library and the kernel's driver.
};

constexpr unsigned kTextSize = 96;  // For a name or a UUID.
constexpr unsigned kMigEnabled = 1;
constexpr unsigned kExclusiveThread = 1;  // Compute modes.
constexpr unsigned kExclusiveProcess = 3;
constexpr uint64_t kNotAvailable = ~uint64_t{0};

struct Memory {
  uint64_t total;
  uint64_t free;
  uint64_t used;  // With the driver's reserve.
};

struct MemoryV2 {
  uint32_t version;
  uint64_t total;
  uint64_t reserved;
  uint64_t free;
  uint64_t used;
};
constexpr uint32_t kMemoryV2Version = 2 << 24 | sizeof(MemoryV2);

struct Utilisation {
  uint32_t gpu;
  uint32_t memory;
};

// Of the reasons for slower clocks, those that are faults: hardware, heat twice, and the power
// brake. A card at its power cap is merely busy.
constexpr uint64_t kThrottlingFaults = 0x8 | 0x20 | 0x40 | 0x80;

struct ProcessSample {
  uint32_t pid;
  uint64_t time;  // Microseconds.
  uint32_t gpu;
  uint32_t memory;
  uint32_t encoder;
  uint32_t decoder;
};

struct PciInfo {
  char short_address[16];
  uint32_t domain;
  uint32_t bus;
  uint32_t device;
  uint32_t device_id;
  uint32_t subsystem_id;
  char address[32];
};

// How an entry in a list of processes starts. The versions differ only in what follows.
struct Process {
  uint32_t pid;
  uint64_t memory;
};
constexpr size_t kProcessSizeV1 = sizeof(Process);
constexpr size_t kProcessSizeV2 = 24;    // Also that of version 3, as documented.
constexpr size_t kProcessSizeR535 = 32;  // What some R535 drivers write for version 3.

}  // namespace muster::nvml
