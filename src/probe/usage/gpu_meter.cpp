#include "probe/usage/gpu_meter.h"

#include <algorithm>

#include "os/process_table.h"

namespace muster {
namespace {

constexpr Bytes kLargestReserve = 1_GiB;  // Old drivers count their own memory as used.

double mebibytes(std::optional<Bytes> bytes) {
  return bytes ? static_cast<double>(bytes->count) / (1 << 20) : NAN;
}

}  // namespace

GpuMeter::GpuMeter(const std::vector<std::string>& ids, bool owns) : owns_(owns) {
  for (size_t device = 0; device < nvml_.devices().size(); ++device) {
    if (ids.empty() || std::ranges::count(ids, nvml_.devices()[device].id()) > 0)
      cards_.push_back({.device = device, .first_free = nvml_.read(device).free});
  }
}

std::vector<int> GpuMeter::indices() const {
  std::vector<int> indices;
  for (const Watched& card : cards_) {
    // The slices of one card share its index, and columns need names of their own.
    const int index = nvml_.devices()[card.device].index;
    indices.push_back(indices.empty() ? index : std::max(index, indices.back() + 1));
  }
  return indices;
}

std::vector<UsageRow::GpuValues> GpuMeter::read(const TreeReading& tree) {
  std::vector<UsageRow::GpuValues> values;
  values.reserve(cards_.size());
  for (Watched& card : cards_) values.push_back(read(card, tree));
  return values;
}

UsageRow::GpuValues GpuMeter::read(Watched& card, const TreeReading& tree) const {
  const std::set<pid_t>& pids = tree.pids;
  const GpuReading reading = nvml_.read(card.device);
  const GpuActivity activity = nvml_.activity(card.device, card.latest_sample);
  std::optional<Bytes> own_memory;
  bool has_others = false;
  bool is_blind = !reading.processes || reading.processes->empty();
  for (const GpuProcess& process : reading.processes.value_or(std::vector<GpuProcess>())) {
    if (pids.contains(process.pid)) {
      card.is_traced = true;
      if (process.memory) own_memory = own_memory.value_or(Bytes{}) + *process.memory;
      is_blind |= !process.memory;
    } else if (process.computes) {
      has_others = true;
      is_blind |= !card.is_traced && !os::find_process(process.pid);
    }
  }
  const auto used =
      reading.total && reading.free ? std::optional(*reading.total - *reading.free) : std::nullopt;
  if (card.is_traced && reading.processes && reading.processes->empty()) is_blind = false;
  const bool is_empty = reading.processes && reading.processes->empty() &&
                        reading.utilisation == 0 && used < kLargestReserve;
  is_blind |= tree.has_launcher && has_others;  // Any other process may be the launcher's.
  card.has_grown_unseen |= is_blind && card.first_free && reading.free &&
                           *card.first_free - *reading.free > kSmallestContext;

  const bool takes_all = !own_memory && (is_blind || (owns_ && !card.is_traced));
  double util = reading.utilisation ? static_cast<double>(*reading.utilisation) : NAN;
  double power = activity.watts.value_or(NAN);
  bool is_shared = owns_ ? has_others && !is_blind
                         : has_others || (is_blind && !is_empty && used > kSmallestContext);
  if (is_shared && !is_blind && !takes_all && activity.process_loads) {
    // On a busy card, no samples means that the driver has taken none since the last reading.
    if (!activity.process_loads->empty() || !(util > 0)) {
      card.own_load = 0;
      for (const auto& [pid, load] : *activity.process_loads)
        card.own_load += pids.contains(pid) ? load : 0;
    }
    const double own = std::min(card.own_load, 100.0);
    power *= util > 0 ? std::min(own / util, 1.0) : 0;  // Power is shared out by load.
    util = own;
    is_shared = false;
  }
  return {util,
          takes_all ? mebibytes(used) : mebibytes(own_memory.value_or(Bytes{})),
          mebibytes(reading.total),
          power,
          activity.is_throttled ? static_cast<double>(*activity.is_throttled) : NAN,
          is_shared ? 1.0 : 0.0};
}

}  // namespace muster
