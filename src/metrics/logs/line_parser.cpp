#include "metrics/logs/line_parser.h"

#include <utility>

#include <fmt/core.h>

#include "base/strings.h"
#include "text/encoding.h"

namespace muster::logs {

void LineParser::feed(std::string_view bytes, ScalarSink& sink) {
  has_carriage_returns_ = has_carriage_returns_ || bytes.find('\r') != kNowhere;
  while (!bytes.empty()) {
    const std::string_view lines = assembler_.take(bytes);
    if (!assembler_.broke_line()) {
      // What is left of a line that was too long is no row.
      take_lines(is_in_long_line_ ? lines.substr(lines.find('\n') + 1) : lines, sink);
      is_in_long_line_ &= lines.empty();
    } else if (!std::exchange(is_in_long_line_, true)) {
      ++line_number_;
      note_bad_line("more than 1 MiB", sink);
    }
  }
}

void LineParser::finish(LogEnd end, ScalarSink& sink) {
  const std::string_view line = assembler_.finish();
  if (trim(line).empty() || is_in_long_line_) return;
  if (is_whole(trim(line), end)) return take_lines(line, sink);
  if (end == LogEnd::kWhole && is_strict()) sink.damaged("ends in the middle of a line");
}

void LineParser::take_lines(std::string_view lines, ScalarSink& sink) {
  if (!is_strict() && lines.find('{') == kNowhere) return;
  while (!lines.empty()) {
    std::string_view line = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
    if (++line_number_ == 1 && line.starts_with(kUtf8Mark)) line.remove_prefix(kUtf8Mark.size());
    if (!trim(line).empty()) take_line(line, sink);
  }
}

void LineParser::note_bad_line(std::string_view why, ScalarSink& sink) const {
  if (is_strict()) sink.damaged(fmt::format("has {} in line {}", why, line_number_));
}

}  // namespace muster::logs
