#include "base/diagnostics.h"

#include <algorithm>

#include "base/unicode.h"

namespace muster {
namespace {

constexpr size_t kMostDiagnostics = 100;
constexpr size_t kContextBytes = 100;  // Shown of a long line, on each side of the caret.

size_t character_start(std::string_view text, size_t offset) {
  while (offset > 0 && offset < text.size() && is_continuation_byte(text[offset])) --offset;
  return offset;
}

struct Excerpt {
  size_t line;
  size_t column;
  std::string before, marked, after;
};

Excerpt excerpt_of(const SourceSpan& span) {
  const std::string_view text = span.file->text;
  size_t at = std::min(span.offset, text.size());
  if (at == text.size() && text.ends_with('\n')) --at;
  const std::string_view head = text.substr(0, at);
  const size_t line_start = head.rfind('\n') + 1;
  const size_t line_end = std::min(text.find('\n', at), text.size());
  const size_t from = character_start(text, at - std::min(at - line_start, kContextBytes));
  const size_t to = character_start(text, std::min(line_end, at + kContextBytes));
  const size_t mark_end = std::max(at, std::min(at + span.length, to));
  return {.line = static_cast<size_t>(std::count(head.begin(), head.end(), '\n')) + 1,
          .column = count_characters(head.substr(line_start)) + 1,
          .before = (from > line_start ? "..." : "") + printable(text.substr(from, at - from)),
          .marked = printable(text.substr(at, mark_end - at)),
          .after = printable(text.substr(mark_end, std::max(to, mark_end) - mark_end)) +
                   (to < line_end ? "..." : "")};
}

std::string render_one(const Diagnostic& diagnostic, bool colour) {
  const bool is_error = diagnostic.severity == Diagnostic::Severity::kError;
  const auto paint = [&](std::string_view text) {
    return colour ? fmt::format("\x1b[1;{}m{}\x1b[0m", is_error ? 31 : 33, text)
                  : std::string(text);
  };
  std::string out = fmt::format("{} {}\n", paint(is_error ? "error:" : "warning:"),
                                printable(diagnostic.message));
  if (diagnostic.span.file) {
    const Excerpt excerpt = excerpt_of(diagnostic.span);
    const size_t width = std::max<size_t>(display_width(excerpt.marked), 1);
    out = fmt::format(
        "{}:{}:{}: {}{:5} | {}{}{}\n      | {}{}\n", diagnostic.span.file->name, excerpt.line,
        excerpt.column, out, excerpt.line, excerpt.before, excerpt.marked, excerpt.after,
        std::string(display_width(excerpt.before), ' '), paint("^" + std::string(width - 1, '~')));
  }
  if (!diagnostic.advice.empty()) out += fmt::format("hint: {}\n", printable(diagnostic.advice));
  return out;
}

}  // namespace

SourceSpan SourceSpan::narrowed(std::string_view value, size_t from, size_t count) const {
  if (!file || value.empty() || offset > file->text.size()) return *this;
  from = std::min(from, value.size() - 1);
  std::string_view piece = value.substr(from, std::max<size_t>(count, 1));
  piece = piece.substr(0, piece.find('\n'));
  if (piece.empty()) return *this;

  // The piece's nth appearance in the value is its nth appearance in the source.
  const std::string_view source = std::string_view(file->text).substr(offset, length);
  size_t found = source.find(piece);
  for (size_t earlier = value.find(piece); earlier < from && found != std::string_view::npos;
       earlier = value.find(piece, earlier + 1)) {
    found = source.find(piece, found + 1);
  }
  return found == std::string_view::npos ? *this : SourceSpan{file, offset + found, piece.size()};
}

Diagnostic& Diagnostics::add(Diagnostic::Severity severity, const SourceSpan& span,
                             std::string message) {
  const bool first_error = severity == Diagnostic::Severity::kError && !has_errors_;
  has_errors_ |= first_error;
  const bool repeated = std::any_of(all_.begin(), all_.end(), [&](const Diagnostic& other) {
    return other.severity == severity && other.span.file == span.file &&
           (span.file ? other.span.offset == span.offset && other.span.length == span.length
                      : other.message == message);
  });
  if (repeated) return discarded_;
  if (all_.size() >= kMostDiagnostics && !first_error) {
    overflowed_ = true;
    return discarded_;
  }
  return all_.emplace_back(Diagnostic{severity, span, std::move(message), {}});
}

std::string Diagnostics::render(bool colour) const {
  const auto place = [](const Diagnostic& diagnostic) {
    const SourceSpan& span = diagnostic.span;
    return std::pair(span.file ? std::string_view(span.file->name) : "", span.offset);
  };
  std::vector<Diagnostic> sorted = all_;
  std::ranges::stable_sort(sorted, {}, place);
  std::string out;
  for (const Diagnostic& diagnostic : sorted) out += render_one(diagnostic, colour);
  if (overflowed_) out += fmt::format("(only the first {} are shown)\n", kMostDiagnostics);
  return out;
}

void Diagnostics::throw_if_errors() const {
  if (has_errors_) throw InputError(*this);
}

}  // namespace muster
