// What plain `nvidia-smi` prints, over and over. Each card has two lines that matter:
//
//   |   0  NVIDIA A40                 On  |   00000000:31:00.0 Off |                    0 |
//   |  0%   27C    P0         24W /  300W |       0MiB /  46068MiB |      0%      Default |
#include <utility>

#include "base/strings.h"
#include "formats/gpu_logs/fields.h"
#include "formats/gpu_logs/format.h"

namespace muster::gpu_logs {
namespace {

using enum Quantity;

std::string_view first_word(std::string_view text) {
  text = trim(text);
  return text.substr(0, text.find(' '));
}

std::string_view last_word(std::string_view text) {
  text = trim(text);
  return text.substr(text.rfind(' ') + 1);
}

// The words on each side of the slash in "24W / 300W" or "N/A / N/A".
std::pair<std::string_view, std::string_view> around_slash(std::string_view box) {
  const size_t slash = box.find(" /");
  if (slash == std::string_view::npos) return {};
  return {last_word(box.substr(0, slash)), first_word(box.substr(slash + 2))};
}

class BoxedFormat : public Format {
 public:
  std::string name() const override { return "nvidia-smi table"; }

  bool read(std::string_view line, Recorder& recorder) override {
    if (!line.starts_with('|')) return line.starts_with('+');
    const std::optional<int> index = std::exchange(index_, std::nullopt);
    const std::vector<std::string_view> boxes = split(line, '|');
    if (boxes.size() != 5) return true;  // Skips the lists of processes and MIG devices.
    if (index) {
      recorder.add_gpu(*index, date_, reading_of(boxes));
    } else if (boxes[2].find(':') != std::string_view::npos) {
      index_ = parse_gpu_index(first_word(boxes[1]));
    }
    return true;
  }

  void set_date(double time) override { date_ = time; }

 private:
  static Reading reading_of(const std::vector<std::string_view>& boxes) {
    Reading reading;
    const auto take = [&](const char* heading, Quantity quantity, std::string_view cell) {
      reading[quantity] = parse_field({.name = heading, .quantity = quantity}, cell);
    };
    const auto [used, total] = around_slash(boxes[2]);
    take("Pwr:Usage", kPower, around_slash(boxes[1]).first);
    take("Memory-Usage", kMemoryUsed, used);
    take("Memory-Usage", kMemoryTotal, total);
    take("GPU-Util", kUtil, first_word(boxes[3]));
    return reading;
  }

  std::optional<int> index_;  // Of the card whose figures are on the next line.
  double date_ = kUnknown;
};

}  // namespace

std::unique_ptr<Format> recognise_boxed_table(std::string_view line) {
  if (!line.starts_with("| NVIDIA-SMI") && !line.starts_with("| GPU  Name")) return nullptr;
  return std::make_unique<BoxedFormat>();
}

}  // namespace muster::gpu_logs
