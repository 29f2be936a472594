#include "text/numeral.h"

#include <gtest/gtest.h>

namespace muster {
namespace {

// Its reading with a decimal point, and with a decimal comma.
std::string readings_of(std::string_view text) {
  const Numeral numeral = Numeral::of(text);
  return numeral.with_point.value_or("-") + " " + numeral.with_comma.value_or("-");
}

TEST(Numeral, HasAReadingForEachMarkThatFits) {
  EXPECT_EQ(readings_of("-12"), "-12 -12");
  EXPECT_EQ(readings_of("1,234"), "1234 1.234");
  EXPECT_EQ(readings_of("0,234"), "- 0.234");
  EXPECT_EQ(readings_of("1234.567"), "1234.567 -");
  EXPECT_EQ(readings_of(".5"), ".5 -");
  EXPECT_EQ(readings_of("1,234e-5"), "- 1.234e-5");
  EXPECT_EQ(readings_of("1,281,167"), "1281167 -");
  EXPECT_EQ(readings_of("1.281.167,5"), "- 1281167.5");
  EXPECT_EQ(readings_of("1\u202F281\u202F167"), "1281167 1281167");
  EXPECT_EQ(readings_of("1'281.5"), "1281.5 -");
}

TEST(Numeral, OtherTextHasNone) {
  for (const char* text : {"", "-", ",", "nan", "1,2,3", "1,23.5", "1 234'567", "1.2.3", "12 GB"})
    EXPECT_EQ(readings_of(text), "- -") << text;
}

}  // namespace
}  // namespace muster
