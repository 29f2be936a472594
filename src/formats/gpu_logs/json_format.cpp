// A series of JSON objects, each on a line or indented over many, in a list or not.
#include <cmath>
#include <utility>

#include "base/errors.h"
#include "base/strings.h"
#include "formats/gpu_logs/format.h"
#include "formats/gpu_logs/json_logs.h"

namespace muster::gpu_logs {
namespace {

constexpr size_t kLargestEvent = 1 << 20;

struct JsonLog {
  std::string_view name;
  bool (*read)(const Json& object, JsonContext& context, Recorder& recorder);
};

constexpr JsonLog kJsonLogs[] = {{"gpustat json", read_gpustat_object},
                                 {"rocm-smi json", read_rocm_smi_object},
                                 {"W&B system events", read_wandb_event}};

// One event, or a list of them as pandas writes it.
bool starts_events(std::string_view line) {
  return line.starts_with('{') || line.starts_with("[{") || line.starts_with("[ {");
}

class JsonFormat : public Format {
 public:
  std::string name() const override { return name_; }

  bool read(std::string_view line, Recorder& recorder) override {
    if (depth_ > 0 || (starts_events(line) && line.ends_with('{'))) {
      read_indented(line, recorder);
      return true;
    }
    if (!starts_events(line)) return line == "[" || line == "]";
    if (line.ends_with(',')) line.remove_suffix(1);
    const std::optional<Json> json = parse_json(line);
    if (!json)
      throw Error("this line is not JSON",
                  "each line must be a whole object, unless it is indented");
    if (json->kind == Json::Kind::kObject) {
      read_event(*json, recorder);
    } else {
      for (const Json& event : json->items) read_event(event, recorder);
    }
    return true;
  }

  bool claims(std::string_view /*line*/) const override { return depth_ > 0; }
  void set_date(double time) override { context_.date = time; }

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

  void read_event(const Json& event, Recorder& recorder) {
    for (const JsonLog& log : kJsonLogs) {
      if (!log.read(event, context_, recorder)) continue;
      name_ = log.name;
      return;
    }
  }

  std::string name_;
  JsonContext context_;
  std::string event_;
  int depth_ = 0;
};

}  // namespace

double number_of(const Json* value) {
  if (value == nullptr) return kUnknown;
  const double number = value->kind == Json::Kind::kNumber
                            ? value->number
                            : parse_number(value->text).value_or(kUnknown);
  return std::abs(number) < 1e19 ? number : kUnknown;
}

std::unique_ptr<Format> recognise_json(std::string_view line) {
  return starts_events(line) ? std::make_unique<JsonFormat>() : nullptr;
}

}  // namespace muster::gpu_logs
