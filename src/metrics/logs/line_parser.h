// What the parsers of text share. Private to this module.
#pragma once

#include "metrics/lines.h"
#include "metrics/logs/scalars.h"

namespace muster::logs {

class LineParser : public LogParser {
 public:
  void feed(std::string_view bytes, ScalarSink& sink) final;
  void finish(LogEnd end, ScalarSink& sink) final;

 protected:
  // `line` is not blank, and has no line end or terminal code.
  virtual void take_line(std::string_view line, ScalarSink& sink) = 0;
  // Whether a last line without its end can be trusted to have all of its digits.
  virtual bool is_whole(std::string_view line, LogEnd end) const = 0;
  // Whether a line that cannot be read is damage, and not just other output.
  virtual bool is_strict() const { return true; }

  bool has_carriage_returns() const { return has_carriage_returns_; }
  void note_bad_line(std::string_view why, ScalarSink& sink) const;

 private:
  static constexpr size_t kLongestLine = 1 << 20;

  void take_lines(std::string_view lines, ScalarSink& sink);

  metrics::LineAssembler assembler_{kLongestLine};
  int64_t line_number_ = 0;
  bool has_carriage_returns_ = false;
  bool is_in_long_line_ = false;
};

}  // namespace muster::logs
