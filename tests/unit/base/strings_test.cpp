#include "base/strings.h"

#include <algorithm>
#include <cmath>

#include <gmock/gmock.h>

namespace muster {
namespace {

using testing::ElementsAre;

TEST(Strings, SplitAndJoinKeepEmptyFields) {
  EXPECT_THAT(split(",a,", ','), ElementsAre("", "a", ""));
  EXPECT_THAT(split("", ','), ElementsAre(""));
  EXPECT_EQ(join({"", "a", ""}, "--"), "--a--");
}

TEST(Strings, ReplacedTextIsNotSearchedAgain) {
  EXPECT_EQ(replace_all("aba", "a", "aa"), "aabaa");
  EXPECT_EQ(replace_all("aba", "", "x"), "aba");
}

TEST(Strings, TrimAndLowerCaseTouchOnlyAscii) {
  EXPECT_EQ(trim(" \t\r\na b\u00A0 "), "a b\u00A0");
  EXPECT_EQ(to_lower("AÉz"), "aÉz");
}

TEST(Strings, AnIdentifierDoesNotStartWithADigit) {
  EXPECT_TRUE(is_identifier("_a1"));
  for (const char* text : {"", "1a", "a-b"}) EXPECT_FALSE(is_identifier(text)) << text;
}

TEST(Strings, ANumberIsTheWholeTextInDecimal) {
  EXPECT_EQ(parse_integer("+010"), 10);
  EXPECT_EQ(parse_integer("9223372036854775808"), std::nullopt);
  EXPECT_EQ(parse_number("-1.5e2"), -150);
  EXPECT_EQ(parse_number("1e999"), INFINITY);
  EXPECT_EQ(parse_number("1e-999"), 0);
  for (const char* text : {"", "+", "+-1", " 1", "1x", "0x10", "1,5"}) {
    EXPECT_EQ(parse_integer(text), std::nullopt) << text;
    EXPECT_EQ(parse_number(text), std::nullopt) << text;
  }
}

TEST(Strings, NaturalOrderComparesDigitsByValue) {
  std::vector<std::string> names{"c-10", "c-9b", "c-9", "c-09", "c", "c-100000000000000000000"};
  std::ranges::sort(names, natural_less);
  EXPECT_THAT(names, ElementsAre("c", "c-09", "c-9", "c-9b", "c-10", "c-100000000000000000000"));
}

TEST(Strings, CountsReadAsEnglish) {
  EXPECT_EQ(count_of(1, "task"), "1 task");
  EXPECT_EQ(count_of(12000, "task"), "12,000 tasks");
  EXPECT_EQ(count_of(0, "retry", "retries"), "0 retries");
  EXPECT_EQ(with_commas(-123456), "-123,456");
}

TEST(Strings, SuggestsACloseNameOrElseListsTheChoices) {
  EXPECT_EQ(suggest("GPU_memroy", {"memory", "gpu_memory"}), "did you mean 'gpu_memory'?");
  EXPECT_EQ(suggest("zzz", {"run", "env"}), "the choices are: run, env");
  EXPECT_EQ(suggest("zzz", {}), "");
}

}  // namespace
}  // namespace muster
