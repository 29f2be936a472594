// Turns a program's output into whole, clean lines. Private to this module.
#pragma once

#include <string>
#include <string_view>

namespace muster::metrics {

// The lines that come out end in '\n' and have no terminal codes. CRLF, a lone CR and a run of
// backspaces, with which progress bars redraw, all end a line. A line that reaches the limit is
// broken at its last space, or loses its first half if it has none.
class LineAssembler {
 public:
  explicit LineAssembler(size_t longest_line) : longest_line_(longest_line) {}

  // Takes some bytes from the front of `bytes`, and gives the lines that they complete, if any.
  // The result is valid until the next call.
  std::string_view take(std::string_view& bytes);
  // The last line, if the stream ended in the middle of one.
  std::string_view finish();

  // Whether the last take() met the limit.
  bool broke_line() const { return broke_line_; }

 private:
  void break_long_line();
  std::string_view clean_lines();

  size_t longest_line_;
  std::string unfinished_;
  std::string lines_;
  char previous_ = 0;  // The last byte of the previous lines.
  bool broke_line_ = false;
};

}  // namespace muster::metrics
