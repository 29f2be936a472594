#include "formats/htcondor/lines.h"

#include <algorithm>

#include "base/strings.h"

namespace muster::htcondor {

SourceSpan Line::span_of(std::string_view part) const {
  const size_t from = part.empty() ? 0 : part.data() - text.data();
  const std::string_view source =
      std::string_view(span.file->text).substr(span.offset, span.length);
  if (part.empty() || !source.starts_with(std::string_view(text).substr(0, from + 1))) return span;
  const bool ends_the_line = from + part.size() == text.size();
  return {span.file, span.offset + from, ends_the_line ? span.length - from : part.size()};
}

std::optional<Line> Lines::next_as_it_is() {
  const std::string& text = file_->text;
  if (at_ >= text.size()) return std::nullopt;
  const size_t length = std::min(text.find('\n', at_), text.size()) - at_;
  Line line{text.substr(at_, length), {file_, at_, length}};
  at_ += length + 1;
  return line;
}

std::optional<Line> Lines::next() {
  std::optional<Line> whole;
  while (const auto line = next_as_it_is()) {
    std::string_view piece = trim(line->text);
    const bool is_comment = piece.starts_with('#');
    if (is_comment && !whole) continue;
    const size_t offset =
        line->span.offset + (piece.empty() ? 0 : piece.data() - line->text.data());
    if (!whole) whole = Line{.span = {file_, offset}};
    const bool goes_on = piece.ends_with('\\');
    if (!is_comment) {
      whole->span.length = offset + piece.size() - whole->span.offset;
      whole->text += piece.substr(0, piece.size() - (goes_on ? 1 : 0));
    }
    if (is_comment && !goes_on) {
      whole->text += piece.back();
      whole->stray_comment = {file_, offset, piece.size()};
    }
    if (!goes_on) break;
  }
  while (whole && !whole->text.empty() && is_space(whole->text.back())) whole->text.pop_back();
  return whole;
}

}  // namespace muster::htcondor
