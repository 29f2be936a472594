#include "formats/htcondor/classad/evaluator.h"

#include <fstream>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/errors.h"
#include "formats/htcondor/corpus.h"

namespace muster::classad {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Cases = std::initializer_list<std::pair<const char*, const char*>>;

std::string value_of(const std::string& text, const Context& context = {},
                     Escapes escapes = Escapes::kOnlyQuotes) {
  try {
    return evaluate(parse(text, escapes), context).literal();
  } catch (const TextError&) {
    return "SYNTAX";
  }
}

void expect_values(Cases cases, const Context& context = {}) {
  for (const auto& [text, value] : cases) EXPECT_EQ(value_of(text, context), value) << text;
}

TextError mistake_in(const std::string& text) {
  try {
    parse(text);
  } catch (const TextError& error) {
    return error;
  }
  return {"none", "", 0};
}

TEST(ClassAd, LogicHasFourValues) {
  expect_values({{"x && false", "false"},
                 {"x || true", "true"},
                 {"x && true", "undefined"},
                 {"false && error", "false"},
                 {"error && false", "error"},
                 {"x || error", "error"},
                 {"2 && 0.5", "true"},
                 {"\"a\" || true", "error"},
                 {"x ? 1 : 2", "undefined"},
                 {"x ?: 3 * 2", "6"},
                 {"4 ?: 3 * 2", "8"},
                 {"!x", "undefined"}});
}

TEST(ClassAd, OnlyIdentityMindsCaseAndType) {
  expect_values({{R"("Ab" == "aB")", "true"},
                 {R"("Ab" =?= "aB")", "false"},
                 {"2 == 2.0", "true"},
                 {"2 is 2.0", "false"},
                 {"x isnt undefined", "false"},
                 {R"(2 == "2")", "error"},
                 {"x < 1", "undefined"}});
}

TEST(ClassAd, ArithmeticNeverTraps) {
  expect_values({{"9 / 2 - -9 % 2", "5"},
                 {"9 / 2.0", "4.5"},
                 {"1 % 0", "error"},
                 {"(-9223372036854775807 - 1) / -1", "-9223372036854775808"},
                 {"1 << 200", "256"},
                 {"int(1e300)", "error"},
                 {"1 + 2 * 3 & 5", "5"},
                 {"true + true", "2"}});
}

TEST(ClassAd, FunctionsIgnoreTheCaseOfTheirNames) {
  expect_values({{R"(REGEXP("^a\d", "A1", "i"))", "true"},
                 {R"x(replaceall("a(.)", "abac", "\1-"))x", R"("b-c-")"},
                 {R"(stringListIMember("B", "a, b"))", "true"},
                 {R"(stringListMax("1, 2.5"))", "2.5"},
                 {"sum({1, x, 2})", "3"},
                 {R"(versionGT("1.10", "1.9"))", "true"},
                 {R"(substr("abcdef", -4, -1))", R"("cde")"},
                 {"quantize(5, {2, 4})", "8"},
                 {R"(join("-", {1, "a"}))", R"("1-a")"},
                 {R"(eval("1 + 1"))", "2"},
                 {"size()", "error"},
                 {"nothing(1)", "error"}});
}

TEST(ClassAd, AnAttributeIsSeenFromTheAdThatHasIt) {
  const Ad job = Ad::from_lines("Size = 2\nLeast = 10\nWish = Memory >= Least\nLoop = Loop + 1");
  const Ad slot = Ad::from_lines(
      "Size = 5\nTwice = Size * 2\nGap = Size - TARGET.Size\nCards = {[Memory = 8], [Memory = "
      "16]}");
  expect_values({{"Size", "2"},
                 {"target.size", "5"},
                 {"Twice", "10"},
                 {"Gap", "3"},
                 {"MY.Twice", "undefined"},
                 {"countMatches(Wish, Cards)", "1"},
                 {"Cards[1].Memory", "16"},
                 {"Loop", "undefined"},
                 {"CurrentTime - time()", "0"}},
                {.my = &job, .target = &slot, .now = 1000});
}

TEST(ClassAd, ABackslashInASubmitFileEscapesOnlyAQuote) {
  EXPECT_EQ(evaluate(parse(R"("a\n\"b")")).text(), R"(a\n"b)");
  EXPECT_EQ(evaluate(parse(R"("C:\")")).text(), R"(C:\)");
  EXPECT_EQ(evaluate(parse(R"("a\n\\")", Escapes::kAll)).text(), "a\n\\");
}

TEST(ClassAd, ClausesKeepTheirOwnText) {
  std::vector<std::string> texts;
  for (const Expression& clause : clauses_of(parse("(a >  1) && ((b || c) && !d)")))
    texts.push_back(clause->text());
  EXPECT_THAT(texts, ElementsAre("a >  1", "b || c", "!d"));
}

TEST(ClassAd, MistakesHaveAPlaceAndAHint) {
  EXPECT_EQ(mistake_in("Memory > 4GB").offset(), 10);
  EXPECT_THAT(mistake_in("Memory > 4GB").hint(), HasSubstr("no unit"));
  EXPECT_THAT(mistake_in("a and b").hint(), HasSubstr("&&"));
  EXPECT_THAT(mistake_in("a = 1").hint(), HasSubstr("=="));
  EXPECT_THAT(mistake_in("\"a").what(), HasSubstr("never closed"));
}

TEST(ClassAd, WhatIsTooDeepOrTooMuchEndsQuickly) {
  EXPECT_EQ(value_of(std::string(100'000, '(')), "SYNTAX");
  EXPECT_EQ(value_of(std::string(100'000, '!') + "a"), "SYNTAX");
  std::string chain = "1";
  for (int i = 0; i < 5000; ++i) chain += "+1";
  EXPECT_EQ(value_of(chain), "SYNTAX");

  std::string doubling = "a0 = \"text\"\n";
  for (int i = 1; i <= 60; ++i) doubling += fmt::format("a{0} = strcat(a{1}, a{1})\n", i, i - 1);
  const Ad ad = Ad::from_lines(doubling);
  EXPECT_EQ(value_of("a60", {&ad}), "error");
}

TEST(ClassAd, GivesTheValuesThatHtcondorGave) {
  std::ifstream file(htcondor_corpus() + "/classad-cases.tsv");
  if (!file) GTEST_SKIP() << "there is no " << htcondor_corpus();
  Value job;
  Value slot;
  int count = 0;
  for (std::string line; std::getline(file, line);) {
    const std::string left = line.substr(0, line.find('\t'));
    const std::string right = line.substr(line.find('\t') + 1);
    if (left == "# MY" || left == "# TARGET")
      (left == "# MY" ? job : slot) = evaluate(parse(right));
    if (left.starts_with('#') || left == "expression") continue;
    EXPECT_EQ(value_of(left, {job.as_record(), slot.as_record(), nullptr, 1}, Escapes::kAll), right)
        << left;
    ++count;
  }
  EXPECT_EQ(count, 180);
}

}  // namespace
}  // namespace muster::classad
