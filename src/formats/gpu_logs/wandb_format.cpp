// The system metrics of Weights & Biases, a JSON object for each event.
#include <cmath>
#include <utility>

#include "base/errors.h"
#include "base/strings.h"
#include "formats/gpu_logs/format.h"
#include "text/json.h"

namespace muster::gpu_logs {
namespace {

using enum Quantity;

constexpr size_t kLargestEvent = 1 << 20;

double number_of(const Json* value) {
  if (value == nullptr) return kUnknown;
  const double number = value->kind == Json::Kind::kNumber
                            ? value->number
                            : parse_number(value->text).value_or(kUnknown);
  return std::abs(number) < 1e19 ? number : kUnknown;
}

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

// One event, or a list of them as pandas writes it.
bool starts_events(std::string_view line) {
  return line.starts_with('{') || line.starts_with("[{") || line.starts_with("[ {");
}

class WandbFormat : public Format {
 public:
  std::string name() const override { return "W&B system events"; }

  bool read(std::string_view line, Recorder& recorder) override {
    if (depth_ > 0 || (starts_events(line) && line.ends_with('{'))) {
      read_indented(line, recorder);
      return true;
    }
    if (!starts_events(line)) return line == "[" || line == "]";
    if (line.ends_with(',')) line.remove_suffix(1);
    const std::optional<Json> json = parse_json(line);
    if (!json) throw Error("this line is not JSON", "W&B's events are one whole object a line");
    if (json->kind == Json::Kind::kObject) {
      read_event(*json, recorder);
    } else {
      for (const Json& event : json->items) read_event(event, recorder);
    }
    return true;
  }

  void finish(Recorder& recorder) override {
    if (depth_ > 0) recorder.note("the last event is left out: it is cut off");
  }

 private:
  // Gathers the lines of an event up to its closing brace. No string of JSON spans two lines.
  void read_indented(std::string_view line, Recorder& recorder) {
    bool in_string = false;
    bool is_escaped = false;
    for (const char c : line) {
      if (!in_string && c == '{') ++depth_;
      if (depth_ == 0) continue;
      event_ += c;
      if (c == '"' && !is_escaped) in_string = !in_string;
      is_escaped = c == '\\' && !is_escaped;
      if (in_string || c != '}' || --depth_ > 0) continue;
      const std::optional<Json> json = parse_json(std::exchange(event_, {}));
      if (!json) throw Error("the event that ends here is not JSON", "correct or remove it");
      read_event(*json, recorder);
    }
    if (event_.size() > kLargestEvent)
      throw Error("this event is over 1 MiB long", "look above for a brace that is not closed");
  }

  static void read_event(const Json& event, Recorder& recorder) {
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
  }

  std::string event_;
  int depth_ = 0;
};

}  // namespace

std::unique_ptr<Format> recognise_wandb(std::string_view line) {
  return starts_events(line) ? std::make_unique<WandbFormat>() : nullptr;
}

}  // namespace muster::gpu_logs
