// A text file of any size, a line at a time. Private to this module.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "os/file.h"
#include "text/encoding.h"

namespace muster::gpu_logs {

// Takes UTF-8, UTF-16 with its mark, and lines that end in LF, CRLF or CR. Throws UsageError.
class LineReader {
 public:
  explicit LineReader(std::string path);

  // The next line, without its end, colour codes and unusual spaces. Valid until the next call.
  std::optional<std::string_view> next();

  size_t number() const { return number_; }  // Of the line just given, from 1.
  bool lacks_line_end() const { return lacks_line_end_; }

 private:
  bool read_more();
  void take_text(std::string_view text);

  std::string path_;
  os::Fd file_;
  std::optional<Decoder> decoder_;  // Once the first bytes have told the encoding.
  std::string bytes_;               // Read, but not yet decoded.
  std::string text_;                // Decoded, with '\n' for every line end.
  std::string line_;
  bool is_plain_ = true;  // All so far is ASCII, without terminal codes.
  size_t at_ = 0;
  size_t number_ = 0;
  bool after_return_ = false;
  bool lacks_line_end_ = false;
};

}  // namespace muster::gpu_logs
