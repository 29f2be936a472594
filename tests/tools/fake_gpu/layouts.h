// NVML's types as the fake driver writes them. They are declared apart from Muster's own, so that a
// mistake in one set does not hide in the other.
#pragma once

namespace fake_gpu {

enum Code : int {
  kOk = 0,
  kUninitialised = 1,
  kBadArgument = 2,
  kUnsupported = 3,
  kForbidden = 4,
  kAbsent = 6,
  kTooSmall = 7,
  kCardLost = 15,
  kWrongStructVersion = 25,
  kUnknownError = 999,
};

constexpr unsigned kMemoryVersion2 = 0x02000028;
constexpr unsigned kMigOff = 0;
constexpr unsigned kMigOn = 1;
constexpr unsigned kManyProcesses = 0;  // Compute modes.
constexpr unsigned kOneProcess = 3;
constexpr unsigned long long kUnavailable = -1ULL;

struct MemoryInfo1 {
  unsigned long long total, free, used;
};

struct MemoryInfo2 {
  unsigned version;
  unsigned long long total, reserved, free, used;
};

struct Rates {
  unsigned gpu, memory;
};

struct ProcessRates {
  unsigned pid;
  unsigned long long stamp;
  unsigned sm, memory, encoder, decoder;
};

constexpr unsigned long long kAtPowerCap = 0x4;
constexpr unsigned long long kTooHot = 0x40;

struct Pci {
  char legacy_id[16];
  unsigned domain, bus, device, device_id, subsystem_id;
  char bus_id[32];
};

struct ProcessInfo1 {
  unsigned pid;
  unsigned long long memory;
};

struct ProcessInfo2 {
  unsigned pid;
  unsigned long long memory;
  unsigned gpu_instance = -1U;
  unsigned compute_instance = -1U;
};

struct ProcessInfoR535 {
  unsigned pid;
  unsigned long long memory;
  unsigned gpu_instance = -1U;
  unsigned compute_instance = -1U;
  unsigned long long protected_memory = 0;
};

}  // namespace fake_gpu
