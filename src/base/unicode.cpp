#include "base/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include <fmt/core.h>

namespace muster {
namespace {

// wcwidth() would need a UTF-8 locale, which batch jobs and containers often lack.
size_t width_of(char32_t character) {
  return character < 0x80 ? 1 : ::utf8proc_charwidth(static_cast<utf8proc_int32_t>(character));
}

}  // namespace

std::optional<char32_t> take_character(std::string_view& text) {
  if (const auto first = static_cast<unsigned char>(text.front()); first < 0x80) {
    text.remove_prefix(1);  // Most text is ASCII, and a call for each byte of it shows.
    return first;
  }
  utf8proc_int32_t character = 0;
  const utf8proc_ssize_t length = ::utf8proc_iterate(
      reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &character);
  text.remove_prefix(std::max<utf8proc_ssize_t>(length, 1));
  return length > 0 ? std::optional<char32_t>(character) : std::nullopt;
}

void append_utf8(std::string& out, char32_t character) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  out.append(bytes.begin(),
             bytes.begin() +
                 ::utf8proc_encode_char(static_cast<utf8proc_int32_t>(character), bytes.data()));
}

bool is_invisible(char32_t character) {
  const char group = *::utf8proc_category_string(static_cast<utf8proc_int32_t>(character));
  return character != ' ' && (group == 'C' || group == 'Z');
}

size_t count_characters(std::string_view text) {
  size_t count = 0;
  for (; !text.empty(); ++count) take_character(text);
  return count;
}

size_t display_width(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += width_of(take_character(text).value_or('?'));
  return width;
}

std::string ellipsize(std::string_view text, size_t width) {
  if (display_width(text) <= width) return std::string(text);
  const size_t dots = std::min<size_t>(3, width);
  std::string_view rest = text;
  size_t kept = 0;
  for (size_t used = dots; (used += width_of(take_character(rest).value_or('?'))) <= width;) {
    kept = text.size() - rest.size();
  }
  return std::string(text.substr(0, kept)).append(dots, '.');
}

std::string printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const auto first = static_cast<unsigned char>(text.front());
    const std::optional<char32_t> character = take_character(text);
    if (character == U'\n') {
      out += "\\n";
    } else if (character == U'\t') {
      out += ' ';
    } else if (!character || *character < 0x20 || (*character >= 0x7F && *character < 0xA0)) {
      out += fmt::format("\\x{:02x}", static_cast<unsigned>(character.value_or(first)));
    } else {
      append_utf8(out, *character);
    }
  }
  return out;
}

}  // namespace muster
