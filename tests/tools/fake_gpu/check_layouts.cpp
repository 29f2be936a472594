// Compiles only if Muster's declarations and the fake driver's both agree with NVIDIA's header.
// tests/e2e/probe/test_nvml_layouts.py compiles it. Without the header, as for a linter, it is
// empty.
#if defined(REQUIRE_NVML_H) || __has_include(<nvml.h>)

#include <nvml.h>

#include <cstddef>

#include "../../../src/probe/gpu/nvml_abi.h"
#include "layouts.h"

namespace ours = muster::nvml;
namespace fake = fake_gpu;

#define SAME_SIZE(Real, Type) \
  static_assert(sizeof(Real) == sizeof(Type) && alignof(Real) == alignof(Type))
#define SAME_FIELD(Real, real_field, Type, field)                      \
  static_assert(offsetof(Real, real_field) == offsetof(Type, field) && \
                sizeof(Real::real_field) == sizeof(Type::field))
#define SAME_VALUE(real, value) \
  static_assert(static_cast<long long>(real) == static_cast<long long>(value))

SAME_SIZE(nvmlDevice_t, ours::Handle);
SAME_SIZE(nvmlReturn_t, ours::Status);
SAME_SIZE(nvmlReturn_t, fake::Code);

SAME_VALUE(NVML_SUCCESS, ours::Status::kSuccess);
SAME_VALUE(NVML_ERROR_NOT_SUPPORTED, ours::Status::kNotSupported);
SAME_VALUE(NVML_ERROR_NO_PERMISSION, ours::Status::kNoPermission);
SAME_VALUE(NVML_ERROR_NOT_FOUND, ours::Status::kNotFound);
SAME_VALUE(NVML_ERROR_INSUFFICIENT_SIZE, ours::Status::kInsufficientSize);
SAME_VALUE(NVML_ERROR_DRIVER_NOT_LOADED, ours::Status::kDriverNotLoaded);
SAME_VALUE(NVML_ERROR_FUNCTION_NOT_FOUND, ours::Status::kFunctionNotFound);
SAME_VALUE(NVML_ERROR_GPU_IS_LOST, ours::Status::kGpuIsLost);
SAME_VALUE(NVML_ERROR_LIB_RM_VERSION_MISMATCH, ours::Status::kVersionMismatch);
SAME_VALUE(NVML_DEVICE_UUID_V2_BUFFER_SIZE, ours::kTextSize);
SAME_VALUE(NVML_DEVICE_NAME_V2_BUFFER_SIZE, ours::kTextSize);
SAME_VALUE(NVML_DEVICE_MIG_ENABLE, ours::kMigEnabled);
SAME_VALUE(NVML_COMPUTEMODE_EXCLUSIVE_THREAD, ours::kExclusiveThread);
SAME_VALUE(NVML_COMPUTEMODE_EXCLUSIVE_PROCESS, ours::kExclusiveProcess);
SAME_VALUE(NVML_VALUE_NOT_AVAILABLE, ours::kNotAvailable);
SAME_VALUE(nvmlMemory_v2, ours::kMemoryV2Version);
SAME_VALUE(sizeof(nvmlProcessInfo_v1_t), ours::kProcessSizeV1);
SAME_VALUE(sizeof(nvmlProcessInfo_v2_t), ours::kProcessSizeV2);
SAME_VALUE(sizeof(nvmlProcessInfo_t), ours::kProcessSizeV2);

SAME_VALUE(NVML_SUCCESS, fake::kOk);
SAME_VALUE(NVML_ERROR_UNINITIALIZED, fake::kUninitialised);
SAME_VALUE(NVML_ERROR_INVALID_ARGUMENT, fake::kBadArgument);
SAME_VALUE(NVML_ERROR_NOT_SUPPORTED, fake::kUnsupported);
SAME_VALUE(NVML_ERROR_NO_PERMISSION, fake::kForbidden);
SAME_VALUE(NVML_ERROR_NOT_FOUND, fake::kAbsent);
SAME_VALUE(NVML_ERROR_INSUFFICIENT_SIZE, fake::kTooSmall);
SAME_VALUE(NVML_ERROR_GPU_IS_LOST, fake::kCardLost);
SAME_VALUE(NVML_ERROR_ARGUMENT_VERSION_MISMATCH, fake::kWrongStructVersion);
SAME_VALUE(NVML_ERROR_UNKNOWN, fake::kUnknownError);
SAME_VALUE(NVML_DEVICE_MIG_DISABLE, fake::kMigOff);
SAME_VALUE(NVML_DEVICE_MIG_ENABLE, fake::kMigOn);
SAME_VALUE(NVML_COMPUTEMODE_DEFAULT, fake::kManyProcesses);
SAME_VALUE(NVML_COMPUTEMODE_EXCLUSIVE_PROCESS, fake::kOneProcess);
SAME_VALUE(NVML_VALUE_NOT_AVAILABLE, fake::kUnavailable);
SAME_VALUE(nvmlMemory_v2, fake::kMemoryVersion2);

SAME_SIZE(nvmlMemory_t, ours::Memory);
SAME_FIELD(nvmlMemory_t, total, ours::Memory, total);
SAME_FIELD(nvmlMemory_t, free, ours::Memory, free);
SAME_FIELD(nvmlMemory_t, used, ours::Memory, used);

SAME_SIZE(nvmlMemory_t, fake::MemoryInfo1);
SAME_FIELD(nvmlMemory_t, total, fake::MemoryInfo1, total);
SAME_FIELD(nvmlMemory_t, free, fake::MemoryInfo1, free);
SAME_FIELD(nvmlMemory_t, used, fake::MemoryInfo1, used);

SAME_SIZE(nvmlMemory_v2_t, ours::MemoryV2);
SAME_FIELD(nvmlMemory_v2_t, version, ours::MemoryV2, version);
SAME_FIELD(nvmlMemory_v2_t, total, ours::MemoryV2, total);
SAME_FIELD(nvmlMemory_v2_t, reserved, ours::MemoryV2, reserved);
SAME_FIELD(nvmlMemory_v2_t, free, ours::MemoryV2, free);
SAME_FIELD(nvmlMemory_v2_t, used, ours::MemoryV2, used);

SAME_SIZE(nvmlMemory_v2_t, fake::MemoryInfo2);
SAME_FIELD(nvmlMemory_v2_t, version, fake::MemoryInfo2, version);
SAME_FIELD(nvmlMemory_v2_t, total, fake::MemoryInfo2, total);
SAME_FIELD(nvmlMemory_v2_t, reserved, fake::MemoryInfo2, reserved);
SAME_FIELD(nvmlMemory_v2_t, free, fake::MemoryInfo2, free);
SAME_FIELD(nvmlMemory_v2_t, used, fake::MemoryInfo2, used);

SAME_SIZE(nvmlUtilization_t, ours::Utilisation);
SAME_FIELD(nvmlUtilization_t, gpu, ours::Utilisation, gpu);
SAME_FIELD(nvmlUtilization_t, memory, ours::Utilisation, memory);

SAME_SIZE(nvmlProcessUtilizationSample_t, ours::ProcessSample);
SAME_FIELD(nvmlProcessUtilizationSample_t, timeStamp, ours::ProcessSample, time);
SAME_FIELD(nvmlProcessUtilizationSample_t, smUtil, ours::ProcessSample, gpu);
SAME_VALUE(nvmlClocksThrottleReasonHwSlowdown | nvmlClocksEventReasonSwThermalSlowdown |
               nvmlClocksThrottleReasonHwThermalSlowdown |
               nvmlClocksThrottleReasonHwPowerBrakeSlowdown,
           ours::kThrottlingFaults);

SAME_SIZE(nvmlProcessUtilizationSample_t, fake::ProcessRates);
SAME_FIELD(nvmlProcessUtilizationSample_t, timeStamp, fake::ProcessRates, stamp);
SAME_FIELD(nvmlProcessUtilizationSample_t, smUtil, fake::ProcessRates, sm);
SAME_VALUE(nvmlClocksEventReasonSwPowerCap, fake::kAtPowerCap);
SAME_VALUE(nvmlClocksThrottleReasonHwThermalSlowdown, fake::kTooHot);

SAME_SIZE(nvmlUtilization_t, fake::Rates);
SAME_FIELD(nvmlUtilization_t, gpu, fake::Rates, gpu);
SAME_FIELD(nvmlUtilization_t, memory, fake::Rates, memory);

SAME_SIZE(nvmlPciInfo_t, ours::PciInfo);
SAME_FIELD(nvmlPciInfo_t, busIdLegacy, ours::PciInfo, short_address);
SAME_FIELD(nvmlPciInfo_t, domain, ours::PciInfo, domain);
SAME_FIELD(nvmlPciInfo_t, bus, ours::PciInfo, bus);
SAME_FIELD(nvmlPciInfo_t, device, ours::PciInfo, device);
SAME_FIELD(nvmlPciInfo_t, pciDeviceId, ours::PciInfo, device_id);
SAME_FIELD(nvmlPciInfo_t, pciSubSystemId, ours::PciInfo, subsystem_id);
SAME_FIELD(nvmlPciInfo_t, busId, ours::PciInfo, address);

SAME_SIZE(nvmlPciInfo_t, fake::Pci);
SAME_FIELD(nvmlPciInfo_t, busIdLegacy, fake::Pci, legacy_id);
SAME_FIELD(nvmlPciInfo_t, domain, fake::Pci, domain);
SAME_FIELD(nvmlPciInfo_t, bus, fake::Pci, bus);
SAME_FIELD(nvmlPciInfo_t, device, fake::Pci, device);
SAME_FIELD(nvmlPciInfo_t, pciDeviceId, fake::Pci, device_id);
SAME_FIELD(nvmlPciInfo_t, pciSubSystemId, fake::Pci, subsystem_id);
SAME_FIELD(nvmlPciInfo_t, busId, fake::Pci, bus_id);

SAME_SIZE(nvmlProcessInfo_v1_t, ours::Process);
SAME_FIELD(nvmlProcessInfo_v1_t, pid, ours::Process, pid);
SAME_FIELD(nvmlProcessInfo_v1_t, usedGpuMemory, ours::Process, memory);

SAME_SIZE(nvmlProcessInfo_v1_t, fake::ProcessInfo1);
SAME_FIELD(nvmlProcessInfo_v1_t, pid, fake::ProcessInfo1, pid);
SAME_FIELD(nvmlProcessInfo_v1_t, usedGpuMemory, fake::ProcessInfo1, memory);

SAME_FIELD(nvmlProcessInfo_v2_t, pid, ours::Process, pid);
SAME_FIELD(nvmlProcessInfo_v2_t, usedGpuMemory, ours::Process, memory);

SAME_SIZE(nvmlProcessInfo_v2_t, fake::ProcessInfo2);
SAME_FIELD(nvmlProcessInfo_v2_t, pid, fake::ProcessInfo2, pid);
SAME_FIELD(nvmlProcessInfo_v2_t, usedGpuMemory, fake::ProcessInfo2, memory);
SAME_FIELD(nvmlProcessInfo_v2_t, gpuInstanceId, fake::ProcessInfo2, gpu_instance);
SAME_FIELD(nvmlProcessInfo_v2_t, computeInstanceId, fake::ProcessInfo2, compute_instance);

// The header does not have R535's entry, so the two sets can only be held against each other.
SAME_VALUE(sizeof(fake::ProcessInfoR535), ours::kProcessSizeR535);

#endif
