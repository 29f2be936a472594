// Quotes, and all that starts with '$' or a backtick.
#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/strings.h"
#include "text/shell_composer.h"
#include "text/shell_quoting.h"

namespace muster::shell {
namespace {

// Whether `value` means only itself inside ${ }, after the text `before` it in those braces.
bool is_safe_in_parameter(std::string_view before, std::string_view value) {
  if (before.starts_with('#') || before.starts_with('!')) before.remove_prefix(1);
  if (before.starts_with('@') || before.starts_with('*')) before.remove_prefix(1);
  while (!before.empty() && is_word_character(before[0])) before.remove_prefix(1);
  if (before.starts_with('[')) {
    const size_t close = before.rfind(']');
    if (close == kNowhere || std::ranges::count(before, '[') > std::ranges::count(before, ']')) {
      return is_made_of(value, "_");
    }
    before.remove_prefix(close + 1);
    if (before.empty()) return false;
  }
  if (before.empty()) return is_made_of(value, "_");  // Part of the name.
  if (before.ends_with('~')) return false;
  if (is_one_of(before[before.size() > 1 && before[0] == ':' ? 1 : 0], "-=+?")) {
    return value.empty() || is_plain(value);
  }
  return is_one_of(before[0], "#%/") ? is_made_of(value, "_-.") : is_unsigned(value);
}

}  // namespace

void Composer::single_quotes() {
  const size_t taken = values_.taken();
  copy(1);
  while (!at_end() && peek() != '\'') {
    peek() == kSlot ? append_in_single_quotes(out_, take_value().text) : copy(1);
  }
  copy_closer("'", taken);
}

void Composer::dollar_quotes() {
  const size_t taken = values_.taken();
  copy(2);
  for (bool has_escape = false; !at_end() && peek() != '\'';) {
    if (peek() == kSlot) {
      // Starting afresh keeps an escape such as \x4 from running on into the value.
      if (std::exchange(has_escape, false)) out_ += "'$'";
      append_in_dollar_quotes(out_, take_value().text);
    } else if (peek() == '\\' && peek(1) == kSlot) {
      out_ += '\\';
      copy(1);
    } else {
      has_escape |= peek() == '\\';
      copy(peek() == '\\' ? 2 : 1);
    }
  }
  copy_closer("$'", taken);
}

void Composer::double_quotes() {
  const size_t taken = values_.taken();
  copy(1);
  expanding_text(true);
  copy_closer("\"", taken);
}

// The inside of double quotes, or the body of a here-document whose delimiter has none.
void Composer::expanding_text(bool in_double_quotes) {
  while (!at_end() && !(in_double_quotes && peek() == '"')) {
    switch (peek()) {
      case '$': dollar(); break;
      case '`': backticks(in_double_quotes); break;
      case '\\':
        if (peek(1) == kSlot) out_ += '\\';
        copy(peek(1) == kSlot ? 1 : 2);
        break;
      case kSlot:
        if (in_double_quotes) {
          append_in_double_quotes(out_, take_value().text);
        } else {
          append_escaped(out_, take_value().text, "\\$`");
        }
        break;
      default: copy(1);
    }
  }
}

void Composer::dollar() {
  if (peek(1) == '{') return parameter();
  if (peek(1) == '(' && peek(2) != '(') return substitution();
  if (peek(1) == '(' || peek(1) == '[') {
    copy(1);
    return peek() == '(' ? arithmetic('(', ')') : arithmetic('[', ']');
  }
  if (is_digit(peek(1)) || is_one_of(peek(1), "$#?!*@-")) return copy(2);

  size_t length = 1;
  while (is_word_character(peek(length))) ++length;
  const bool after_backslash = peek(length) == '\\' && peek(length + 1) == kSlot;
  if (!slot_follows(length) && !after_backslash) return copy(length);
  // The value must not become the variable's name, or more of it.
  out_ += length == 1 ? "\\$" : fmt::format("${{{}}}", rest().substr(1, length - 1));
  at_ += length;
}

// $( ), <( ) and >( )
void Composer::substitution() {
  const size_t taken = values_.taken();
  std::vector<const ShellPiece*> outer_values = std::move(word_values_);
  copy(2);
  commands(true);
  copy_closer("(", taken);
  word_values_ = std::move(outer_values);
}

// Bash removes one layer of backslashes from the text in backticks, and then reads it as a script.
void Composer::backticks(bool in_double_quotes) {
  const std::string_view special = in_double_quotes ? "\\`$\"" : "\\`$";
  const size_t taken = values_.taken();
  copy(1);
  std::string inner;
  size_t length = 0;
  while (length < rest().size() && peek(length) != '`') {
    const bool escapes = peek(length) == '\\';
    if (escapes && peek(length + 1) == '\n') {
      length += 2;
      continue;
    }
    if (escapes && is_one_of(peek(length + 1), special)) ++length;
    inner += peek(length++);
  }
  if (inner.find(kSlot) == kNowhere) {
    copy(length);
  } else {
    append_escaped(out_, Composer(inner, values_, depth_).compose_commands(),
                   in_double_quotes ? "\\`\"" : "\\`");
    at_ = std::min(at_ + length, script_.size());
  }
  copy_closer("`", taken);
}

// Copies from `open` to its `close`, in a place where quotes do not protect a value. `write_value`
// must refuse any that would need them.
template <typename WriteValue>
void Composer::restricted(char open, char close, WriteValue write_value) {
  const Nesting nesting(*this);
  const size_t taken = values_.taken();
  copy(1);
  char quote = 0;  // The quote that is open, with '$' for $'.
  for (size_t level = 1; !at_end();) {
    const char c = peek();
    const bool is_literal = quote == '\'' || quote == '$';
    if (c == kSlot) {
      write_value(take_value());
    } else if (c == '\\' && peek(1) == kSlot) {
      refuse(values_.peek(), "here a value cannot follow a backslash", "remove the backslash");
    } else if (c == '\\' && quote != '\'') {
      copy(2);
    } else if (c == '$' && quote == 0 && peek(1) == '\'') {
      quote = '$';
      copy(2);
    } else if (c == '$' && !is_literal) {
      dollar();
    } else if (c == '`' && !is_literal) {
      backticks(quote == '"');
    } else {
      if (quote == 0 && c == close && --level == 0) break;
      if (quote == 0 && c == open && open != '{') ++level;  // Bash ends ${ at the first }.
      if (quote == 0 && (c == '\'' || c == '"')) {
        quote = c;
      } else if (c == (is_literal ? '\'' : '"')) {
        quote = 0;
      }
      copy(1);
    }
  }
  copy_closer({&open, 1}, taken);
}

void Composer::parameter() {
  copy(1);
  const size_t start = out_.size() + 1;
  restricted('{', '}', [&](const ShellPiece& value) {
    if (!is_safe_in_parameter(std::string_view(out_).substr(start), value.text)) {
      refuse(value, fmt::format("'{}' cannot be made safe inside ${{ }}", value.text),
             "put it in a variable first, as in v={{x}}; and use \"$v\" there");
    }
    out_ += value.text;
  });
}

void Composer::arithmetic(char open, char close) {
  restricted(open, close, [&](const ShellPiece& value) {
    if (!is_integer(value.text)) {
      refuse(value, fmt::format("bash's arithmetic needs a whole number, not '{}'", value.text),
             "calculate inside the braces instead, as in {{ lr * 2 }}");
    }
    const bool negative = value.text.starts_with('-');
    std::string_view digits = std::string_view(value.text).substr(negative ? 1 : 0);
    // To bash, 010 on its own is eight.
    while (digits.size() > 1 && digits[0] == '0' && !is_word_character(out_.back())) {
      digits.remove_prefix(1);
    }
    out_ += negative ? fmt::format("(-{})", digits) : std::string(digits);
  });
}

// The brackets of name[index]=value, where bash calculates the index. False at any other '['.
bool Composer::subscript() {
  size_t length = 1;
  for (size_t level = 1; level > 0; ++length) {
    if (peek(length) == '\n' || peek(length) == ';') return false;
    if (peek(length) == '[') ++level;
    if (peek(length) == ']') --level;
  }
  if (peek(length) != '=' && !rest().substr(length).starts_with("+=")) return false;
  restricted('[', ']', [&](const ShellPiece& value) {
    if (!is_made_of(value.text, "_-.")) {
      refuse(value, fmt::format("'{}' cannot be made safe as the index of an array", value.text),
             "use a number or a plain word; if this is no array, put the argument in quotes");
    }
    out_ += value.text;
  });
  return true;
}

}  // namespace muster::shell
