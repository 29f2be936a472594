#include "text/encoding.h"

#include <gmock/gmock.h>

namespace muster {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::HasSubstr;

template <typename Unit>
std::string bytes_of(const std::basic_string<Unit>& text, bool big_endian) {
  std::string bytes;
  for (const Unit unit : text) {
    for (size_t i = 0; i < sizeof unit; ++i) {
      bytes += static_cast<char>(unit >> 8 * (big_endian ? sizeof unit - 1 - i : i));
    }
  }
  return bytes;
}

std::string decoded(const std::string& bytes) {
  try {
    return decode_source("in", bytes)->text;
  } catch (const InputError& error) {
    return error.diagnostics().render();
  }
}

TEST(Encoding, DropsTheMarkAndUnifiesLineEnds) {
  EXPECT_EQ(decoded("\uFEFFa\r\nb\rc\n\r\n"), "a\nb\nc\n\n");
  EXPECT_EQ(decoded(""), "");
}

TEST(Encoding, ConvertsUtf16ByItsMarkAndGuessesAtNothing) {
  for (const bool big_endian : {false, true}) {
    EXPECT_EQ(decoded(bytes_of(u"\uFEFF名: 😀é\r\n"s, big_endian)), "名: 😀é\n");
    EXPECT_THAT(decoded(bytes_of(u"a: 1\n"s, big_endian)), HasSubstr("without its mark"));
    EXPECT_THAT(decoded(bytes_of(U"\uFEFFa: 1\n"s, big_endian)), HasSubstr("UTF-32"));
  }
}

TEST(Encoding, NamesTheCauseAndTheLineOfWhatItRefuses) {
  EXPECT_THAT(decoded("a\r\ncaf\xE9\n"), AllOf(HasSubstr("in:2:4"), HasSubstr("Latin-1")));
  EXPECT_THAT(decoded("a: 1\nb: \0c\n\n"s), AllOf(HasSubstr("in:2:4"), HasSubstr("binary")));
  EXPECT_THAT(decoded("PK\3\4\0\0\xFF"s), HasSubstr("workbook"));
  EXPECT_THAT(decoded(bytes_of(u"\uFEFFa\nb"s, false) + "c"),
              AllOf(HasSubstr("in:2:2"), HasSubstr("UTF-16")));
}

}  // namespace
}  // namespace muster
