// What the names of columns mean, and what their cells hold. Private to this module.
#pragma once

#include <array>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace muster::gpu_logs {

constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();
constexpr int kLastGpuIndex = 1023;

// The units are those of Trace.
enum class Quantity {
  kUnused,
  kDate,
  kTime,
  kIndex,
  kIdentity,  // A UUID, serial number or bus address.
  kHostName,

  kUtil,
  kEngineActive,  // Stands in for kUtil.
  kMemoryUsed,
  kMemoryFree,
  kMemoryTotal,
  kPower,
  kThrottled,
  kShared,
  kPrograms,
  kMemoryPercent,  // How full the memory is.
  kMemoryBusy,     // This and the next are only reported, as means.
  kSmActive,

  kCpu,
  kCpuSystem,  // To be added to kCpu.
  kBusiestProcess,
  kIoWait,
  kReadyThreads,
  kLibraries,
  kOutput,
  kUsableCpus,
  kLauncher,
  kHostMemory,
  kRead,
  kWritten,
  kReceived,
  kSent,
};

constexpr bool is_of_host(Quantity quantity) { return quantity >= Quantity::kCpu; }
constexpr bool is_measured(Quantity quantity) { return quantity >= Quantity::kUtil; }

// One sample of a GPU or of the host.
class Reading {
 public:
  Reading() { values_.fill(kUnknown); }

  double& operator[](Quantity quantity) { return values_[static_cast<size_t>(quantity)]; }
  double operator[](Quantity quantity) const { return values_[static_cast<size_t>(quantity)]; }

 private:
  std::array<double, static_cast<size_t>(Quantity::kSent) + 1> values_;
};

struct Column {
  std::string name;
  Quantity quantity = Quantity::kUnused;
  double scale = 1;        // For cells without a unit.
  std::optional<int> gpu;  // In a log with a set of columns for each GPU.
};

// A figure by its label in rocm-smi's text, CSV and JSON. Nothing for one that is not read.
std::optional<Column> rocm_smi_column(std::string_view label);

std::vector<Column> columns_named(std::span<const std::string_view> names);
bool has_column(const std::vector<Column>& columns, Quantity quantity);
bool has_figures_to_judge(const std::vector<Column>& columns);
// Whether "10:00:05,12", "2025-03-01,10:00:05,12" or "1740823205" could be a row of `columns`.
bool allows_rows_like_times(const std::vector<Column>& columns);

// "25073 MiB", "92 %", "Not Active". Gives NaN for "[N/A]" and its like, and throws Error for what
// does not belong in `column`.
double parse_cell(const Column& column, std::string_view cell);

}  // namespace muster::gpu_logs
