#include "text/regex_dialect.h"

#include <fmt/core.h>

#include "base/strings.h"

namespace muster {
namespace {

// The length of the set, such as "[^]a-z]", at the front of `text`; all of `text` if unclosed.
size_t length_of_set(std::string_view text) {
  const size_t first = text.starts_with("[^") ? 2 : 1;
  for (size_t i = first; i < text.size(); ++i) {
    if (text[i] == ']' && i > first) return i + 1;
    if (text[i] == '\\') {
      ++i;
    } else if (text.substr(i).starts_with("[:")) {
      const size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz", i + 2);
      if (end != kNowhere && text.substr(end).starts_with(":]")) i = end + 1;
    }
  }
  return text.size();
}

// May say yes wrongly, which only costs speed.
bool may_hold_line_end(std::string_view set) {
  for (size_t i = 1; i + 1 < set.size(); ++i) {
    if (set[i] == '[' || set[i] == '\t') return true;
    if (set[i] == '\\' && is_word_character(set[++i]) && !is_one_of(set[i], "dwS")) return true;
  }
  return false;
}

class Translator {
 public:
  Translator(std::string_view pattern, bool within_lines)
      : pattern_(pattern), within_lines_(within_lines) {}

  PcrePattern translate() && {
    while (at_ < pattern_.size()) {
      switch (pattern_[at_]) {
        case '\\': escape(); break;
        case '[': set(); break;
        case '(': group(); break;
        case '{': repeat(); break;
        case '#': copy(verbose_ ? rest().find('\n') : 1); break;
        default: copy(1);
      }
    }
    return std::move(out_);
  }

 private:
  std::string_view rest() const { return pattern_.substr(at_); }
  char peek(size_t ahead) const { return ahead < rest().size() ? rest()[ahead] : '\0'; }

  void replace(size_t count, std::string_view text) {
    out_.text += text;
    out_.origins.resize(out_.text.size(), at_);
    at_ += count;
  }
  void insert(std::string_view text) { replace(0, text); }
  void copy(size_t count) {
    for (const char c : rest().substr(0, count)) replace(1, {&c, 1});
  }

  void escape() {
    const char letter = peek(1);
    if (within_lines_ && is_one_of(letter, "AZz")) return replace(2, letter == 'A' ? "^" : "$");
    if (within_lines_ && letter == 's') return replace(2, R"([^\S\n])");
    if (within_lines_ && letter == 'D') return replace(2, R"([^\d\n])");
    if (within_lines_ && letter == 'W') return replace(2, R"([^\w\n])");
    if (letter == 'Z') return replace(2, R"(\z)");
    character_escape();
  }

  // Translates the escapes that mean the same inside a set and outside.
  void character_escape() {
    if (peek(1) == 'v') return replace(2, R"(\x0b)");
    const size_t digits = peek(1) == 'u' ? 4 : peek(1) == 'U' ? 8 : 0;
    if (digits == 0 || rest().size() < 2 + digits) return copy(2);
    replace(2 + digits, fmt::format(R"(\x{{{}}})", rest().substr(2, digits)));
  }

  void set() {
    const size_t end = at_ + length_of_set(rest());
    const bool negated = peek(1) == '^';
    const bool guarded =
        within_lines_ && !negated && may_hold_line_end(rest().substr(0, end - at_));
    if (guarded) insert(R"((?:(?!\n))");
    copy(negated ? 2 : 1);
    if (within_lines_ && negated) insert(R"(\n)");
    // "]-:.=" are literal in first place, but PCRE2 gives "[:", "[." and "[=" a meaning.
    if (is_one_of(peek(0), "]-:.=")) insert("\\");
    while (at_ < end) peek(0) == '\\' ? character_escape() : copy(1);
    if (guarded) insert(")");
  }

  void group() {
    if (rest().starts_with("(?#")) return copy(rest().find(')'));
    if (peek(1) != '?') return copy(1);
    copy(2);
    while (is_one_of(peek(0), "aimsux")) {
      out_.ascii |= peek(0) == 'a';
      verbose_ |= peek(0) == 'x';
      is_one_of(peek(0), "au") ? replace(1, "") : copy(1);
    }
  }

  // Python's "{,3}" becomes "{0,3}".
  void repeat() {
    copy(1);
    if (peek(0) == ',' && peek(rest().find_first_not_of("0123456789", 1)) == '}') insert("0");
  }

  std::string_view pattern_;
  bool within_lines_;
  bool verbose_ = false;
  size_t at_ = 0;
  PcrePattern out_;
};

}  // namespace

PcrePattern translate_python_regex(std::string_view pattern, bool within_lines) {
  return Translator(pattern, within_lines).translate();
}

}  // namespace muster
