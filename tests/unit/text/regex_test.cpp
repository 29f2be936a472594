#include "text/regex.h"

#include <gtest/gtest.h>

#include "base/errors.h"

namespace muster {
namespace {

std::string found(std::string_view pattern, std::string_view subject, RegexFlags flags = {}) {
  const std::optional<RegexMatch> match = Regex(pattern, flags).search(subject);
  return match ? std::string(subject.substr(match->begin, match->end - match->begin)) : "(none)";
}

TEST(Regex, GivesGroupsAndTellsAnEmptyOneFromAnAbsentOne) {
  const Regex regex("(a)|(?P<name>b)(c*)(d)?");
  const RegexMatch match = regex.search("a b", 1).value_or(RegexMatch{});
  EXPECT_EQ(regex.group_count(), 4);
  EXPECT_EQ(match.begin, 2);
  EXPECT_EQ(match.groups, (decltype(match.groups){"b", std::nullopt, "b", "", std::nullopt}));
  EXPECT_FALSE(regex.search("a", 2));
}

TEST(Regex, ReadsPatternsAsPythonDoes) {
  EXPECT_EQ(found(R"(a\Z)", "a\n"), "(none)");
  EXPECT_EQ(found("a{,2}", "aaa"), "aa");
  EXPECT_EQ(found("[{,2}]+", "0{,2}"), "{,2}");
  EXPECT_EQ(found(R"([\u4e00-\u9fff]+\U0001F600)", "a损失😀"), "损失😀");
  EXPECT_EQ(found(R"(\\Z\v)", "\\Z\n"), "(none)");
  EXPECT_EQ(found(R"((?u)\w+)", "né"), "né");
  EXPECT_EQ(found(R"((?ai)N\w*)", "né"), "n");
  EXPECT_EQ(found("[:=:]", "a="), "=");
  EXPECT_EQ(found("(?x) a # [ a comment\n b{,1}", "abb"), "ab");
}

TEST(Regex, FlagsDecideWhatALineEndMeans) {
  EXPECT_EQ(found("^b$", "a\nb\nc"), "(none)");
  EXPECT_EQ(found("^b$", "a\nb\nc", {.multiline = true}), "b");
  EXPECT_EQ(found("a.b", "a\nb", {.dot_all = true}), "a\nb");
}

TEST(Regex, WithinLinesNothingMatchesALineEnd) {
  for (const char* gap : {R"(\s)", R"(\W)", R"(\D)", "[^x]", "[^-x]", "[^]x]", R"([\s,])"}) {
    EXPECT_EQ(found("a" + std::string(gap) + "b", "a\nb a b", {.within_lines = true}), "a b")
        << gap;
  }
  EXPECT_EQ(found(R"(\Ab\Z)", "a\nb\nc", {.within_lines = true}), "b");
}

TEST(Regex, AGrowingSubjectGivesOnlyMatchesThatAreCertain) {
  const Regex regex(R"(x=\d+)", {.growing = true});
  size_t from = 0;
  EXPECT_FALSE(regex.search_so_far("a x=1", from));
  EXPECT_EQ(from, 2);
  EXPECT_EQ(regex.search_so_far("a x=12 ", from).value_or(RegexMatch{}).end, 6);
}

TEST(Regex, SearchesPastInvalidUtf8) { EXPECT_EQ(found(R"(x=\S+)", "\xFF\xC3 x=1é \xE4"), "x=1é"); }

TEST(Regex, PlacesAnErrorInThePatternAsTyped) {
  try {
    const Regex regex(R"(\u4e2d\u6587a{,2})x)");
    ADD_FAILURE();
  } catch (const TextError& error) {
    EXPECT_EQ(error.offset(), 17);
    EXPECT_NE(error.hint(), "");
  }
}

TEST(Regex, HasStackEnoughForLongSubjects) {
  EXPECT_EQ(found("(a|b)*c", std::string(200'000, 'a') + "c").size(), 200'001);
}

TEST(Regex, TooMuchWorkIsAnErrorAndNotAMiss) {
  EXPECT_THROW(found("(a+)+$", std::string(60, 'a') + "b"), Error);
}

}  // namespace
}  // namespace muster
