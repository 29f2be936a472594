#include "formats/gpu_logs/columns.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "formats/gpu_logs/clock.h"

namespace muster::gpu_logs {
namespace {

using enum Quantity;

struct Meaning {
  Quantity quantity;
  std::string_view names;  // In lower case, with '_' for all punctuation.
  double scale = 1;
};

constexpr Meaning kMeanings[] = {
    {kDate, "date"},
    {kTime, "timestamp time datetime seconds elapsed epoch ts"},
    {kIndex, "index idx gpu gpu_index gpu_id entity"},
    {kIdentity, "uuid gpu_uuid pci_bus_id gpu_bus_id serial gpu_serial"},
    {kHostName, "host hostname host_name node nodename node_name node_id machine server"},
    {kUtil, "utilization_gpu utilization utilisation util usage sm gputl"},
    {kEngineActive, "gract", 100},
    {kMemoryUsed, "memory_used mem_used used_memory memory_mib fb fbusd"},
    {kMemoryFree, "memory_free mem_free fbfre"},
    {kMemoryTotal, "memory_total mem_total total_memory total_mib fbttl"},
    {kPower, "power_draw power_draw_average power_draw_instant power pwr"},
    {kThrottled,
     "throttled active hw_slowdown hw_thermal_slowdown sw_thermal_slowdown "
     "hw_power_brake_slowdown"},
    {kShared, "shared"},
    {kMemoryBusy, "utilization_memory mcutl"},
    {kSmActive, "smact"},
    {kCpu, "cpu_user"},
    {kCpu, "cpu_usage", 0.01},
    {kCpuSystem, "cpu_system"},
    {kBusiestProcess, "busiest_process"},
    {kIoWait, "io_wait"},
    {kReadyThreads, "ready_threads"},
    {kLibraries, "libraries_mib"},
    {kOutput, "output_per_s"},
    {kUsableCpus, "usable_cpus"},
    {kLauncher, "launcher"},
    {kRead, "read_per_s io_read"},
    {kWritten, "written_per_s io_write"},
    {kReceived, "received_per_s network_receive"},
    {kSent, "sent_per_s network_transmit"},
};

struct RocmLabel {
  std::string_view label;  // In lower case.
  Quantity quantity;
  double scale = 1;
};

// "Memory Activity" and "GFX Activity" are left out, since they are running totals.
constexpr RocmLabel kRocmLabels[] = {
    {"gpu use (%)", kUtil},
    {"gpu memory use (%)", kMemoryBusy},  // In spite of its name. Later versions have the next two.
    {"gpu memory read/write activity (%)", kMemoryBusy},
    {"gpu memory allocated (vram%)", kMemoryPercent},
    {"vram total memory (b)", kMemoryTotal, 1.0 / (1024 * 1024)},
    {"vram total used memory (b)", kMemoryUsed, 1.0 / (1024 * 1024)},
    {"average graphics package power (w)", kPower},
    {"current socket graphics package power (w)", kPower},
};

struct Unit {
  Quantity quantity;
  std::string_view names;
  double scale;
};

constexpr Unit kUnits[] = {
    {kUtil, "% pct percent", 1},
    {kMemoryUsed, "mib mb mibyte", 1},
    {kMemoryUsed, "gib gb gibyte", 1024},
    {kMemoryUsed, "kib kb kibyte", 1.0 / 1024},
    {kMemoryUsed, "b bytes", 1.0 / (1024 * 1024)},
    {kPower, "w watts", 1},
    {kPower, "mw", 0.001},
    {kTime, "s sec", 1},
    {kTime, "ms", 0.001},
    {kCpu, "%", 0.01},
    {kRead, "kibyte/s", 1024},
};

// NVML's bits for hardware slowdown, both kinds of thermal slowdown, and the power brake.
constexpr uint64_t kSlowdownBits = 0x08 | 0x20 | 0x40 | 0x80;

bool is_among(std::string_view word, std::string_view words) {
  while (!words.empty()) {
    const size_t end = std::min(words.find(' '), words.size());
    if (words.substr(0, end) == word) return true;
    words.remove_prefix(std::min(end + 1, words.size()));
  }
  return false;
}

// Nothing if `quantity` is not measured in `unit`.
std::optional<double> scale_of(Quantity quantity, std::string_view unit) {
  if (quantity == kMemoryFree || quantity == kMemoryTotal || quantity == kHostMemory)
    quantity = kMemoryUsed;
  if (quantity == kMemoryBusy || quantity == kMemoryPercent) quantity = kUtil;
  if (quantity > kRead) quantity = kRead;
  for (const Unit& known : kUnits) {
    if (known.quantity == quantity && is_among(unit, known.names)) return known.scale;
  }
  return std::nullopt;
}

std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words(1);
  for (const char c : name) {
    if (is_letter(c) || is_digit(c)) {
      words.back() += c;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

// Takes the number out of "gpu3_util" or "gpu_usage_3".
std::optional<int> take_gpu_number(std::vector<std::string>& words) {
  if (words.size() < 2 || !words.front().starts_with("gpu")) return std::nullopt;
  std::optional<int64_t> number = parse_integer(std::string_view(words.front()).substr(3));
  if (number) {
    words.front() = "gpu";
  } else if ((number = parse_integer(words.back()))) {
    words.pop_back();
  }
  if (!number) return std::nullopt;
  if (*number > kLastGpuIndex) throw Error(fmt::format("there can be no GPU {}", *number));
  return static_cast<int>(*number);
}

const Meaning* meaning_of(const std::vector<std::string>& words) {
  const std::string whole = join(words, "_");
  for (const std::string_view prefix :
       {"", "gpu_", "clocks_throttle_reasons_", "clocks_event_reasons_"}) {
    if (!whole.starts_with(prefix)) continue;
    for (const Meaning& meaning : kMeanings) {
      if (is_among(std::string_view(whole).substr(prefix.size()), meaning.names)) return &meaning;
    }
  }
  return nullptr;
}

// The unit is in brackets, as in "memory.used [MiB]", or is the last word, as in "mem_used_gb".
Column column_named(std::string_view name) {
  Column column{.name = std::string(name)};
  const std::string lower = to_lower(name);
  const size_t bracket = std::min(lower.find_first_of("[("), lower.size());
  std::string unit(trim(std::string_view(lower).substr(std::min(bracket + 1, lower.size()))));
  unit = replace_all(unit.substr(0, unit.find_first_of("])")), " ", "");

  std::vector<std::string> words = words_of(std::string_view(lower).substr(0, bracket));
  const std::optional<int> gpu = take_gpu_number(words);
  const Meaning* meaning = meaning_of(words);
  if (meaning == nullptr && unit.empty() && words.size() > 1) {
    unit = words.back();
    words.pop_back();
    meaning = meaning_of(words);
  }
  if (meaning == nullptr) return column;
  // Of all formats only OpenPAI's has "gpu_mem_used_0", which it gives in GiB without saying so.
  if (unit.empty() && gpu && replace_all(lower, " ", "_").starts_with("gpu_mem_")) unit = "gib";
  const std::optional<double> scale =
      unit.empty() ? meaning->scale : scale_of(meaning->quantity, unit);
  if (!scale) return column;
  column.quantity = meaning->quantity;
  column.scale = *scale;
  column.gpu = gpu;
  return column;
}

// rocm-smi's "GPU ID" is the model, and its "Node ID" is the card's place in the machine.
Column column_of_rocm_table(std::string_view name) {
  if (std::optional<Column> column = rocm_smi_column(name)) return *column;
  const std::string lower = to_lower(name);
  if (lower == "device" || lower == "card") return {.name = std::string(name), .quantity = kIndex};
  if (lower == "gpu id" || lower == "node id") return {.name = std::string(name)};
  return column_named(name);
}

bool means_unknown(std::string_view lower) {
  return lower.empty() || lower.starts_with('[') || lower == "not supported" ||
         lower.starts_with("n/a (") ||
         is_among(lower, "- n/a na nan null none err! #n/a unsupported");
}

std::optional<double> parse_throttling(std::string_view lower) {
  if (lower == "active") return 1;
  if (lower == "not active") return 0;
  uint64_t bits = 0;
  if (!lower.starts_with("0x") ||
      std::from_chars(lower.begin() + 2, lower.end(), bits, 16).ptr != lower.end())
    return std::nullopt;
  return (bits & kSlowdownBits) != 0 ? 1 : 0;
}

std::optional<double> parse_amount(const Column& column, std::string_view cell) {
  double number = 0;
  const auto [end, error] = std::from_chars(cell.begin(), cell.end(), number);
  if (error != std::errc() || !(std::abs(number) < 1e19)) return std::nullopt;
  if (end == cell.end()) return number * column.scale;
  const std::optional<double> scale =
      scale_of(column.quantity, to_lower(trim(std::string_view(end, cell.end()))));
  return scale ? std::optional(number * *scale) : std::nullopt;
}

std::optional<double> parse_time(const Column& column, std::string_view cell) {
  if (cell.find(':') != std::string_view::npos) return parse_clock(cell);
  std::optional<double> seconds = parse_amount(column, cell);
  // Only milli-, micro- and nanoseconds since 1970 are this large.
  while (seconds && *seconds > 1e11) *seconds /= 1000;
  return seconds;
}

bool is_plausible(const Column& column, double value) {
  if (column.quantity == kUtil && !column.gpu && value > 100) return false;
  return value >= 0 || column.quantity == kTime || is_of_host(column.quantity);
}

}  // namespace

std::optional<Column> rocm_smi_column(std::string_view label) {
  const std::string lower = to_lower(label);
  const auto* known = std::ranges::find(kRocmLabels, lower, &RocmLabel::label);
  if (known == std::end(kRocmLabels)) return std::nullopt;
  return Column{.name = std::string(label), .quantity = known->quantity, .scale = known->scale};
}

std::vector<Column> columns_named(std::span<const std::string_view> names) {
  const bool is_rocm =
      std::ranges::any_of(names, [](auto name) { return rocm_smi_column(name).has_value(); });
  std::vector<Column> columns;
  columns.reserve(names.size());
  for (const std::string_view name : names)
    columns.push_back(is_rocm ? column_of_rocm_table(name) : column_named(name));

  // Where the GPUs' columns are numbered, memory without a number is the host's.
  const bool is_wide =
      has_column(columns, kCpuSystem) ||
      std::ranges::any_of(columns, [](const Column& column) { return column.gpu.has_value(); });
  const bool has_time = has_column(columns, kTime);
  const bool is_dmon = std::find(names.begin(), names.end(), "sm") != names.end();
  for (Column& column : columns) {
    if (is_dmon && column.name == "mem") column.quantity = kMemoryBusy;
    if (column.quantity == kDate && !has_time) column.quantity = kTime;
    if (is_wide && !column.gpu && is_measured(column.quantity) && !is_of_host(column.quantity))
      column.quantity = column.quantity == kMemoryUsed ? kHostMemory : kUnused;
  }
  return columns;
}

bool has_column(const std::vector<Column>& columns, Quantity quantity) {
  return std::ranges::find(columns, quantity, &Column::quantity) != columns.end();
}

bool has_figures_to_judge(const std::vector<Column>& columns) {
  return has_column(columns, kUtil) || has_column(columns, kEngineActive) ||
         has_column(columns, kMemoryUsed) || has_column(columns, kMemoryPercent) ||
         has_column(columns, kCpu) ||
         (has_column(columns, kMemoryFree) && has_column(columns, kMemoryTotal));
}

bool allows_rows_like_times(const std::vector<Column>& columns) {
  if (columns.empty() || columns.size() > 3) return false;
  const Quantity first = columns.front().quantity;
  if (columns.size() == 1) return first != kUtil;
  return first == kUnused || first == kDate || first == kTime;
}

double parse_cell(const Column& column, std::string_view cell) {
  const std::optional<double> value =
      column.quantity == kTime ? parse_time(column, cell) : parse_amount(column, cell);
  if (value && is_plausible(column, *value)) return *value;

  const std::string lower = to_lower(cell);
  if (means_unknown(lower)) return kUnknown;
  if (column.quantity == kThrottled) {
    if (const std::optional<double> throttled = parse_throttling(lower)) return *throttled;
  }
  throw Error(fmt::format("'{}' does not fit the column '{}'", ellipsize(printable(cell), 40),
                          printable(column.name)),
              "correct this line, or name the columns with --columns, where '-' leaves one out");
}

}  // namespace muster::gpu_logs
