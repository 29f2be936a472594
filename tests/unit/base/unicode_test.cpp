#include "base/unicode.h"

#include <gtest/gtest.h>

namespace muster {
namespace {

TEST(Unicode, CharactersOfEveryLengthReadBack) {
  for (const char32_t character : {0x7F, 0x80, 0x7FF, 0x800, 0xFFFF, 0x10000, 0x10FFFF}) {
    std::string text;
    append_utf8(text, character);
    std::string_view rest = text;
    EXPECT_EQ(take_character(rest), character);
    EXPECT_TRUE(rest.empty());
  }
}

TEST(Unicode, EachInvalidByteCountsAsOneCharacter) {
  for (const std::string_view text :
       {"\x80", "\xC0\x80", "\xE0\x80\x80", "\xED\xA0\x80", "\xE4\xB8", "\xF4\x90\x80\x80"}) {
    EXPECT_EQ(count_characters(text), text.size());
  }
}

TEST(Unicode, TextIsMeasuredAndCutInColumns) {
  EXPECT_EQ(display_width("a中e\u0301"), 4);
  EXPECT_EQ(ellipsize("中文字符", 8), "中文字符");
  EXPECT_EQ(ellipsize("中文字符", 6), "中...");
  EXPECT_EQ(ellipsize("abcdef", 2), "..");
}

TEST(Unicode, WidthsAndClassesAreThoseOfTheStandard) {
  EXPECT_EQ(display_width("\u0e01\u0e34"), 1);  // A Thai letter and its vowel sign.
  EXPECT_EQ(display_width("\u2705"), 2);
  for (const char32_t character : {U'\u2060', U'\u205f', U'\ue000', U'\U000e0001'})
    EXPECT_TRUE(is_invisible(character)) << static_cast<uint32_t>(character);
  for (const char32_t character : {U' ', U'a', U'\u0301', U'\U0001f600'})
    EXPECT_FALSE(is_invisible(character)) << static_cast<uint32_t>(character);
}

TEST(Unicode, PrintableTextCannotControlATerminal) {
  EXPECT_EQ(printable("中\x1b[0m\n\xFF\u009B"), "中\\x1b[0m\\n\\xff\\x9b");
}

}  // namespace
}  // namespace muster
