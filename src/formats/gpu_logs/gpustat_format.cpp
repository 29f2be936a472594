// gpustat's text and JSON. The text has a row for each card, under a header that DateLines reads:
//
//   [0] NVIDIA A100 | 61°C,  40 %,  80 % (E:  0 %  D:  0 %),  250 / 400 W |  9000 / 40960 MB | ann
//
// Options add the fan before the utilisation, and the codecs and the power after it.
#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "base/strings.h"
#include "formats/gpu_logs/clock.h"
#include "formats/gpu_logs/fields.h"
#include "formats/gpu_logs/format.h"
#include "formats/gpu_logs/json_logs.h"

namespace muster::gpu_logs {
namespace {

using enum Quantity;

// Nothing unless `line` starts as a card's row does, up to its temperature.
std::optional<int> index_of_gpustat_row(std::string_view line) {
  if (!line.starts_with('[') || line.find("C,") == kNowhere) return std::nullopt;
  return parse_gpu_index(line.substr(1, line.find(']') - 1));
}

// The figure that comes before any slash or unit in " 250 / 400 W".
double leading_figure(const char* heading, Quantity quantity, std::string_view text) {
  const std::string_view figure = trim(text.substr(0, text.find_first_of("/%WM")));
  if (figure.starts_with('?') || figure == "N") return kUnknown;  // "N" is the start of "N/A".
  return parse_field({.name = heading, .quantity = quantity}, figure);
}

Reading parse_gpustat_row(std::string_view line) {
  // The name has no box of its own with --gpuname-width 0.
  const Words boxes = split(line.substr(line.find("C,") + 2), '|');
  const std::string_view memory = boxes.size() > 1 ? trim(boxes[1]) : "";
  const size_t slash = memory.find(" /");
  if (slash == kNowhere || !memory.ends_with('B'))
    throw Error("this row of gpustat lacks the card's memory", "correct or remove this line");

  Reading reading;
  for (const std::string_view part : split(boxes[0], ',')) {
    if (trim(part).ends_with('W')) {
      reading[kPower] = leading_figure("power", kPower, part);
    } else {
      reading[kUtil] = leading_figure("utilisation", kUtil, part);  // Takes the fan's place.
    }
  }
  reading[kMemoryUsed] = leading_figure("memory", kMemoryUsed, memory);
  reading[kMemoryTotal] = leading_figure("memory", kMemoryTotal, memory.substr(slash + 2));
  return reading;
}

// With -f, each process has a line below its card: "├─  4000 (  85%,  257MB): python train.py".
bool is_full_command(std::string_view line) {
  return line.starts_with("├") || line.starts_with("└") ||
         (line.find("%,") != kNowhere && line.find("):") != kNowhere);
}

class GpustatFormat : public Format {
 public:
  std::string name() const override { return "gpustat"; }

  bool read(std::string_view line, Recorder& recorder) override {
    const std::optional<int> index = index_of_gpustat_row(line);
    if (!index) return is_full_command(line);
    recorder.add_gpu(*index, date_, parse_gpustat_row(line));
    return true;
  }

  void set_date(double time) override { date_ = time; }
  void set_host(std::string_view name) override { require_same_host(host_, name); }

 private:
  double date_ = kUnknown;
  std::string host_;
};

Reading reading_of_gpustat_card(const Json& card) {
  Reading reading;
  reading[kUtil] = number_of(card.find("utilization.gpu"));
  reading[kPower] = number_of(card.find("power.draw"));
  reading[kMemoryUsed] = number_of(card.find("memory.used"));
  reading[kMemoryTotal] = number_of(card.find("memory.total"));
  return reading;
}

}  // namespace

std::unique_ptr<Format> recognise_gpustat(std::string_view line) {
  const bool is_row = index_of_gpustat_row(line) && line.find(" MB") != kNowhere;
  return is_row ? std::make_unique<GpustatFormat>() : nullptr;
}

bool read_gpustat_object(const Json& object, JsonContext& context, Recorder& recorder) {
  const Json* cards = object.find("gpus");
  const auto has_figures = [](const Json& card) {
    return card.find("utilization.gpu") != nullptr || card.find("memory.used") != nullptr;
  };
  if (cards == nullptr || std::ranges::none_of(cards->items, has_figures)) return false;
  if (const Json* host = object.find("hostname")) require_same_host(context.host, host->text);
  const Json* stamp = object.find("query_time");
  const double time = stamp ? parse_clock(stamp->text).value_or(context.date) : context.date;
  for (const Json& card : cards->items) {
    const double index = number_of(card.find("index"));
    if (index >= 0 && index <= kLastGpuIndex)
      recorder.add_gpu(static_cast<int>(index), time, reading_of_gpustat_card(card));
  }
  return true;
}

}  // namespace muster::gpu_logs
