#include "base/unicode.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

namespace muster {
namespace {

using Range = std::pair<char32_t, char32_t>;

// wcwidth() would need a UTF-8 locale, which batch jobs and containers often lack.
constexpr std::array<Range, 4> kZeroWidth{
    {{0x0300, 0x036F}, {0x200B, 0x200F}, {0x20D0, 0x20FF}, {0xFE00, 0xFE0F}}};
constexpr std::array<Range, 9> kDoubleWidth{{{0x1100, 0x115F},
                                             {0x2E80, 0xA4CF},
                                             {0xAC00, 0xD7A3},
                                             {0xF900, 0xFAFF},
                                             {0xFE30, 0xFE6F},
                                             {0xFF00, 0xFF60},
                                             {0xFFE0, 0xFFE6},
                                             {0x1F300, 0x1FAFF},
                                             {0x20000, 0x3FFFD}}};

size_t width_of(char32_t character) {
  if (character < kZeroWidth.front().first) return 1;
  const auto holds = [&](Range range) {
    return range.first <= character && character <= range.second;
  };
  if (std::any_of(kZeroWidth.begin(), kZeroWidth.end(), holds)) return 0;
  return std::any_of(kDoubleWidth.begin(), kDoubleWidth.end(), holds) ? 2 : 1;
}

}  // namespace

std::optional<char32_t> take_character(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  if (lead < 0xC2 || lead > 0xF4) return std::nullopt;

  const size_t extra = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
  if (text.size() < extra) return std::nullopt;
  char32_t character = lead & (0x3F >> extra);
  for (const char byte : text.substr(0, extra)) {
    if (!is_continuation_byte(byte)) return std::nullopt;
    character = character << 6 | (byte & 0x3F);
  }
  constexpr std::array<char32_t, 4> kSmallest{0, 0x80, 0x800, 0x10000};
  const bool surrogate = character >= 0xD800 && character <= 0xDFFF;
  if (character < kSmallest[extra] || character > 0x10FFFF || surrogate) return std::nullopt;
  text.remove_prefix(extra);
  return character;
}

void append_utf8(std::string& out, char32_t character) {
  const int extra = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
  constexpr std::array<char32_t, 4> kLead{0, 0xC0, 0xE0, 0xF0};
  out += static_cast<char>(kLead[extra] | character >> (6 * extra));
  for (int shift = 6 * (extra - 1); shift >= 0; shift -= 6) {
    out += static_cast<char>(0x80 | (character >> shift & 0x3F));
  }
}

bool is_valid_utf8(std::string_view text) {
  while (!text.empty()) {
    if (!take_character(text)) return false;
  }
  return true;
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
