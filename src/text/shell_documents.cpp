// Here-documents. One that holds values is written anew: as a plain `<<`, so that no tab is taken
// from a value, and with a delimiter that its text does not contain.
#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "text/shell_composer.h"

namespace muster::shell {
namespace {

bool is_continued(std::string_view line) {
  const size_t backslashes = line.size() - (line.find_last_not_of('\\') + 1);
  return backslashes % 2 == 1;
}

std::string delimiter_for(const std::string& body, const std::string& wanted) {
  // A here-document around this one would join continued lines.
  const std::string text = body + replace_all(body, "\\\n", "");
  const std::string stem = is_identifier(wanted) ? wanted : "EOF";
  std::string delimiter = stem;
  for (size_t n = 1; text.find(delimiter) != kNowhere; ++n)
    delimiter = fmt::format("{}_{}", stem, n);
  return delimiter;
}

}  // namespace

std::string Composer::compose_document(bool expands) && {
  if (expands) expanding_text(false);
  while (!at_end()) {
    if (peek() != kSlot) {
      copy(1);
      continue;
    }
    const ShellPiece& value = take_value();
    // Bash uses this byte as an escape of its own, and loses it here inside $( ).
    if (value.text.find('\x01') != kNowhere) {
      refuse(value, "bash may drop the byte 0x01 from a here-document with a quoted delimiter",
             "take the quotes off the delimiter, or pass the value as an argument");
    }
    out_ += value.text;
  }
  return std::move(out_);
}

Composer::HereDocument Composer::here_document_operator() {
  HereDocument document{.strips_tabs = peek(2) == '-', .begin = out_.size()};
  copy(document.strips_tabs ? 3 : 2);
  while (peek() == ' ' || peek() == '\t') copy(1);
  for (char quote = 0; !at_end() && (quote != 0 || !at_word_end()); copy(1)) {
    const char c = peek();
    if (c == '$' && quote == 0 && (peek(1) == '\'' || peek(1) == '"')) continue;
    if ((c == '\'' || c == '"') && (quote == 0 || quote == c)) {
      quote = quote == 0 ? c : '\0';
      document.expands = false;
      continue;
    }
    if (c == '\\' && (quote == 0 || (quote == '"' && is_one_of(peek(1), "\\\"$`")))) {
      document.expands = false;
      copy(1);
    }
    if (peek() == kSlot) {
      refuse(values_.peek(), "a value cannot be the delimiter of a here-document",
             "use a fixed word, as in <<EOF");
    }
    document.delimiter += peek();
  }
  document.end = out_.size();
  return document;
}

// Moves past a body and its delimiter, and gives the body as bash would have it before expansion.
// Gives nothing if no line is just the delimiter.
std::optional<std::string> Composer::take_body(const HereDocument& document) {
  const auto take_line = [&] {
    const std::string_view line = rest().substr(0, rest().find('\n'));
    at_ = std::min(at_ + line.size() + 1, script_.size());
    return line;
  };
  std::string body;
  while (!at_end()) {
    std::string line(take_line());
    while (document.expands && is_continued(line)) line.replace(line.size() - 1, 1, take_line());
    if (document.strips_tabs) line.erase(0, line.find_first_not_of('\t'));
    if (line == document.delimiter) return body;
    // Whether such a line ends the body depends on the version of bash.
    if (line.starts_with(document.delimiter + ')')) at_ = script_.size();
    body.append(line) += '\n';
  }
  return std::nullopt;
}

void Composer::here_document_bodies(std::vector<HereDocument>& documents) {
  size_t growth = 0;  // How much the rewritten operators have grown. May wrap around.
  for (const HereDocument& document : documents) {
    const size_t start = at_;
    const std::optional<std::string> source = take_body(document);
    const std::string_view original = script_.substr(start, at_ - start);
    if (original.find(kSlot) == kNowhere) {
      out_ += original;
      continue;
    }
    if (!source) {
      refuse(values_.peek(), "this value is in a here-document that never ends",
             fmt::format("end it with a line that has only {}, not indented", document.delimiter));
    }
    const std::string body = Composer(*source, values_, depth_).compose_document(document.expands);
    const std::string delimiter = delimiter_for(body, document.delimiter);
    const std::string opening = document.expands ? "<<" + delimiter : "<<'" + delimiter + "'";
    out_.replace(document.begin + growth, document.end - document.begin, opening);
    growth += opening.size() - (document.end - document.begin);
    out_.append(body).append(delimiter);
    if (original.ends_with('\n')) out_ += '\n';
  }
  documents.clear();
}

}  // namespace muster::shell
