// The system metrics of Weights & Biases, a JSON object for each event.
#include <cmath>

#include "base/strings.h"
#include "formats/gpu_logs/json_logs.h"

namespace muster::gpu_logs {
namespace {

using enum Quantity;

// "gpu.0.gpu" of "system.gpu.0.gpu" or "system/gpu.0.gpu".
std::string_view metric_of(std::string_view key) {
  return key.starts_with("system.") || key.starts_with("system/") ? key.substr(7) : key;
}

void read_gpu_metric(std::string_view metric, double value, std::map<int, Reading>& cards) {
  const std::vector<std::string_view> parts = split(metric, '.');
  if (parts.size() != 3 || parts[0] != "gpu" || std::isnan(value)) return;
  const int64_t index = parse_integer(parts[1]).value_or(-1);
  if (index < 0 || index > kLastGpuIndex) return;
  Reading& card = cards[static_cast<int>(index)];
  if (parts[2] == "gpu") card[kUtil] = value;
  if (parts[2] == "powerWatts") card[kPower] = value;
  if (parts[2] == "memoryAllocatedBytes") card[kMemoryUsed] = value / (1024 * 1024);
  if (parts[2] == "memoryAllocated") card[kMemoryPercent] = value;
  if (parts[2] == "memory") card[kMemoryBusy] = value;
}

}  // namespace

bool read_wandb_event(const Json& event, JsonContext& /*context*/, Recorder& recorder) {
  double time = number_of(event.find("_runtime"));
  if (std::isnan(time)) time = number_of(event.find("_timestamp"));
  std::map<int, Reading> cards;
  Reading host;
  for (size_t i = 0; i < event.keys.size(); ++i) {
    const std::string_view metric = metric_of(event.keys[i]);
    const double value = number_of(&event.items[i]);
    // W&B's "cpu" is not read: it is a share of all cores, whose number the log does not give.
    if (metric == "proc.memory.rssMB") host[kHostMemory] = value;
    read_gpu_metric(metric, value, cards);
  }

  if (!std::isnan(host[kHostMemory])) recorder.add_host(time, host);
  for (auto& [index, card] : cards) {
    // Below 1% the percentage is too coarse to give the total.
    if (card[kMemoryPercent] >= 1)
      card[kMemoryTotal] = card[kMemoryUsed] * 100 / card[kMemoryPercent];
    recorder.add_gpu(index, time, card);
  }
  return !cards.empty() || !std::isnan(host[kHostMemory]) || event.find("_runtime") != nullptr;
}

}  // namespace muster::gpu_logs
