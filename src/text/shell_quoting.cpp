#include "text/shell_quoting.h"

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "text/shell.h"

namespace muster::shell {
namespace {

bool has_any(std::string_view text, std::string_view characters) {
  return text.find_first_of(characters) != kNowhere;
}

// Whether an '=' in `value` would turn the word into NAME=... or NAME+=...
bool makes_assignment(std::string_view before, std::string_view value) {
  const size_t equals = value.find('=');
  if (equals == kNowhere) return false;
  std::string name = std::string(before).append(value.substr(0, equals));
  if (name.ends_with('+')) name.pop_back();
  return is_identifier(name) || name.ends_with(']');
}

// As append_escaped(), and writes each line end as `line_end`.
void append_on_one_line(std::string& out, std::string_view text, std::string_view special,
                        std::string_view line_end) {
  for (const char c : text) {
    if (c == '\n') {
      out += line_end;
    } else {
      append_escaped(out, {&c, 1}, special);
    }
  }
}

}  // namespace

bool is_made_of(std::string_view text, std::string_view others) {
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return is_letter(c) || is_digit(c) || is_one_of(c, others);
  });
}

bool is_plain(std::string_view text) { return is_made_of(text, "_-./:,=+@%"); }

bool is_unsigned(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_digit);
}

bool is_integer(std::string_view text) {
  return is_unsigned(text.substr(text.starts_with('-') ? 1 : 0));
}

bool is_reserved_word(std::string_view word) {
  constexpr std::array<std::string_view, 17> kWords{
      "case",     "coproc", "do", "done",   "elif", "else", "esac",  "fi",   "for",
      "function", "if",     "in", "select", "then", "time", "until", "while"};
  return std::ranges::find(kWords, word) != kWords.end();
}

bool needs_quotes(std::string_view before, std::string_view value, char after) {
  if (!is_plain(value) || makes_assignment(before, value)) return true;
  const bool names_user = has_any(before.substr(before.rfind('/') + 1), "~");  // ~name
  const bool splits_braces = has_any(before, "{") && has_any(value, ",.");     // {a,b} {1..3}
  const bool names_descriptor = before == "{" && after == '}';                 // {name}>file
  const bool makes_range = has_any(before, "[") && has_any(value, "-:=");      // [a-z]
  const bool starts_operator = after == '~' || value.ends_with('+') || value.ends_with('@');
  return names_user || splits_braces || names_descriptor || makes_range || starts_operator;
}

void append_quoted(std::string& out, std::string_view text) {
  if (has_any(text, "\n")) {
    out += "$'";
    append_in_dollar_quotes(out, text);
  } else {
    out += '\'';
    append_in_single_quotes(out, text);
  }
  out += '\'';
}

void append_in_single_quotes(std::string& out, std::string_view text) {
  for (const char c : text) {
    switch (c) {
      case '\'': out += R"('\'')"; break;
      case '\n': out += R"('$'\n'')"; break;
      default: out += c;
    }
  }
}

void append_in_double_quotes(std::string& out, std::string_view text) {
  append_on_one_line(out, text, "\\\"$`", R"("$'\n'")");
}

void append_in_dollar_quotes(std::string& out, std::string_view text) {
  append_on_one_line(out, text, "\\'", "\\n");
}

void append_escaped(std::string& out, std::string_view text, std::string_view special) {
  for (const char c : text) {
    if (is_one_of(c, special)) out += '\\';
    out += c;
  }
}

}  // namespace muster::shell

namespace muster {

std::string shell_quote(std::string_view text) {
  if (!shell::needs_quotes("", text, ' ') && !shell::is_reserved_word(text)) {
    return std::string(text);
  }
  std::string out;
  shell::append_quoted(out, text);
  return out;
}

}  // namespace muster
