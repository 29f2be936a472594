// rocm-smi's text and JSON; its CSV is read as any other table. The text is the concise table,
// lines of one figure each, or both:
//
//   GPU  Temp   AvgPwr  SCLK     MCLK     Fan  Perf  PwrCap  VRAM%  GPU%
//   0    53.0c  220.0W  1700Mhz  1600Mhz  0%   auto  300.0W   57%   99%
//
//   GPU[0]    : GPU use (%): 97
#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/errors.h"
#include "base/strings.h"
#include "formats/gpu_logs/fields.h"
#include "formats/gpu_logs/format.h"
#include "formats/gpu_logs/json_logs.h"

namespace muster::gpu_logs {
namespace {

using enum Quantity;

constexpr size_t kLongestCardName = 20;  // In the table of ROCm 6.0.

bool is_watts(std::string_view word) {
  return word.ends_with('W') && parse_number(word.substr(0, word.size() - 1));
}

// Between the index and the clocks, the columns differ with the version, and a cell may have
// several words. So rows are read from the right, apart from the power.
class ConciseHeader {
 public:
  static std::optional<ConciseHeader> parse(std::string_view line) {
    if (!line.ends_with("GPU%")) return std::nullopt;
    const Words words = split_words(line);
    const auto clock = std::ranges::find(words, "SCLK");
    if (clock == words.end() || (words[0] != "GPU" && words[0] != "Device")) return std::nullopt;
    const auto starts_heading = [](std::string_view word) {
      return !is_one_of(word.front(), "(:") && !word.ends_with(']') && word != "OD";
    };
    ConciseHeader header;
    header.columns_ = std::ranges::count_if(words, starts_heading);
    header.columns_from_clock_ = std::count_if(clock, words.end(), starts_heading);
    header.has_memory_ = words[words.size() - 2] == "VRAM%";
    return header;
  }

  Reading parse_row(const Words& words) const {
    if (std::ssize(words) < columns_)
      throw Error("this row has fewer cells than rocm-smi's header", "correct or remove this line");
    Reading reading;
    reading[kUtil] = parse_field({.name = "GPU%", .quantity = kUtil}, words.back());
    if (has_memory_) {
      reading[kMemoryPercent] =
          parse_field({.name = "VRAM%", .quantity = kMemoryPercent}, words[words.size() - 2]);
    }
    const auto clock = words.end() - columns_from_clock_;
    if (const auto power = std::find_if(words.begin(), clock, is_watts); power != clock) {
      // The second die of a card has no meter of its own, which some versions show as 0.0W.
      const double watts = parse_field({.name = "Power", .quantity = kPower}, *power);
      if (watts > 0) reading[kPower] = watts;
    }
    return reading;
  }

 private:
  ptrdiff_t columns_ = 0;
  ptrdiff_t columns_from_clock_ = 0;
  bool has_memory_ = false;
};

struct CardLine {
  int gpu = 0;
  std::string_view label, value;
};

std::optional<CardLine> parse_card_line(std::string_view line) {
  const size_t colon = line.find(':');
  if (!line.starts_with("GPU[") || colon == kNowhere) return std::nullopt;
  const std::optional<int> gpu = parse_gpu_index(line.substr(4, line.find(']') - 4));
  if (!gpu) return std::nullopt;
  const std::string_view text = line.substr(colon + 1);
  const size_t second = text.find(':');
  return CardLine{*gpu, trim(text.substr(0, second)),
                  second == kNowhere ? "" : text.substr(second + 1)};
}

// A round may take several calls of rocm-smi, so its banner ends none. A date does, and so does a
// figure that a card already has.
class RocmSmiFormat : public Format {
 public:
  std::string name() const override { return "rocm-smi"; }

  bool read(std::string_view line, Recorder& recorder) override {
    if (line.starts_with("==")) {
      // A rule without a title also stands between the header and the rows.
      if (has_rows_ || std::ranges::any_of(line, is_letter)) table_.reset();
      return true;
    }
    if (const std::optional<CardLine> card_line = parse_card_line(line)) {
      read_card_line(*card_line, recorder);
      return true;
    }
    if (const std::optional<ConciseHeader> header = ConciseHeader::parse(line)) {
      table_ = header;
      has_rows_ = false;
      has_names_ = line.find("[Model") != kNowhere;
      return true;
    }
    return table_ && read_table_line(*table_, line, recorder);
  }

  void set_date(double time) override {
    date_ = time;
    is_after_date_ = true;
  }

  void finish(Recorder& recorder) override { end_round(recorder); }

 private:
  void read_card_line(const CardLine& line, Recorder& recorder) {
    const std::optional<Column> column = rocm_smi_column(line.label);
    if (!column) return;
    const double value = parse_field(*column, line.value);
    double& figure = reading_for(line.gpu, line.label, recorder)[column->quantity];
    if (!std::isnan(value)) figure = value;
  }

  bool read_table_line(const ConciseHeader& header, std::string_view line, Recorder& recorder) {
    if (std::exchange(expects_name_, false) && line.size() <= kLongestCardName) return true;
    const Words words = split_words(line);
    const std::optional<int> gpu = parse_gpu_index(words.front());
    if (!gpu) return !has_rows_ && line.ends_with(')');  // The header's second line.
    const Reading row = header.parse_row(words);
    Reading& reading = reading_for(*gpu, "GPU%", recorder);
    for (const Quantity quantity : {kUtil, kMemoryPercent, kPower}) {
      if (!std::isnan(row[quantity])) reading[quantity] = row[quantity];
    }
    has_rows_ = true;
    expects_name_ = has_names_;
    return true;
  }

  Reading& reading_for(int gpu, std::string_view label, Recorder& recorder) {
    std::pair<int, std::string> figure(gpu, label);
    if (std::exchange(is_after_date_, false) || figures_.contains(figure)) end_round(recorder);
    figures_.insert(std::move(figure));
    return round_[gpu];
  }

  void end_round(Recorder& recorder) {
    for (const auto& [gpu, reading] : round_) recorder.add_gpu(gpu, round_time_, reading);
    round_.clear();
    figures_.clear();
    round_time_ = date_;
  }

  std::optional<ConciseHeader> table_;  // While inside the concise table.
  bool has_rows_ = false;
  bool has_names_ = false;  // Each card's name has a line below its row.
  bool expects_name_ = false;

  std::map<int, Reading> round_;
  std::set<std::pair<int, std::string>> figures_;  // In round_, by GPU and label.
  double round_time_ = kUnknown;
  double date_ = kUnknown;
  bool is_after_date_ = false;
};

Reading reading_of_rocm_card(const Json& card) {
  Reading reading;
  for (size_t i = 0; i < card.keys.size(); ++i) {
    const std::optional<Column> column = rocm_smi_column(card.keys[i]);
    if (!column) continue;
    const Json& item = card.items[i];
    const double value = item.kind == Json::Kind::kString ? parse_field(*column, item.text)
                                                          : number_of(&item) * column->scale;
    if (!std::isnan(value)) reading[column->quantity] = value;
  }
  return reading;
}

}  // namespace

std::unique_ptr<Format> recognise_rocm_smi(std::string_view line) {
  const std::optional<CardLine> card_line = parse_card_line(line);
  const bool is_rocm_smi =
      (line.starts_with("==") && line.find("ROCm System Management Interface") != kNowhere) ||
      ConciseHeader::parse(line) || (card_line && rocm_smi_column(card_line->label));
  return is_rocm_smi ? std::make_unique<RocmSmiFormat>() : nullptr;
}

bool read_rocm_smi_object(const Json& object, JsonContext& context, Recorder& recorder) {
  const auto is_figure_label = [](std::string_view key) {
    return rocm_smi_column(key).has_value();
  };
  std::map<int, Reading> cards;
  for (size_t i = 0; i < object.keys.size(); ++i) {
    const std::optional<int> gpu = parse_card_name(object.keys[i]);
    const Json& card = object.items[i];
    if (gpu && std::ranges::any_of(card.keys, is_figure_label))
      cards[*gpu] = reading_of_rocm_card(card);
  }
  for (const auto& [gpu, reading] : cards) recorder.add_gpu(gpu, context.date, reading);
  return !cards.empty();
}

}  // namespace muster::gpu_logs
