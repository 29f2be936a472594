// The values found for one metric. Private to this module.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace muster::metrics {

struct Series {
  std::vector<double> values;
  std::string problem;
  bool counts_only = false;  // If set, text that is not a number is added as NaN.

  // Adds the number that `text` stands for, or else notes a problem that begins with `verb`.
  // Punctuation around a number is passed over, but nothing that could change what it means.
  void add_text(std::string_view text, std::string_view verb);
  void add_non_number(std::string why);

  // Call after each frame of a progress bar, with `is_frame`, and after any run of other lines.
  // Drops the new values that the previous frame has already shown.
  void settle(bool is_frame);
  std::vector<double> take();

 private:
  size_t settled_ = 0;
  std::optional<double> latest_;
  std::vector<double> last_frame_;
};

}  // namespace muster::metrics
