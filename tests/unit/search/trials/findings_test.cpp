#include "search/trials/findings.h"

#include <gmock/gmock.h>

namespace muster::search {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// The rule goes through its stored form, as it does on its way to a report.
std::vector<std::string> notes_for(const Dimension& dimension, std::string_view best) {
  const Rule given{.metric = "loss", .params = {{"x", dimension}}, .steps = {"main"}};
  const Rule rule = decode_rule(encode(given)).value_or(Rule());
  Params setting;
  setting.add({"x", best});
  Study study(rule, {});
  study.add({0, setting, {.fate = Score::Fate::kScored, .value = 1, .repeats = 1}});
  return edge_notes(rule, study);
}

TEST(EdgeNotes, GoByTheScaleOfTheRange) {
  const Dimension rates{.low = 1e-5, .high = 1e-1, .is_logarithmic = true};
  EXPECT_THAT(notes_for(rates, "1e-4"), IsEmpty());
  EXPECT_THAT(notes_for(rates, "1.2e-5"), ElementsAre(HasSubstr("at the lower edge")));
  EXPECT_THAT(notes_for(rates, "0.08"), ElementsAre(HasSubstr("at the upper edge")));
  EXPECT_THAT(notes_for(rates, "0.5"), ElementsAre(HasSubstr("beyond the upper edge")));
}

TEST(EdgeNotes, PassOverEndsThatCannotBeMoved) {
  EXPECT_THAT(notes_for({.low = 0, .high = 0.5}, "0"), IsEmpty());
  EXPECT_THAT(notes_for({.low = 1, .high = 8, .step = 1}, "1"), IsEmpty());
  EXPECT_THAT(notes_for({.low = 1, .high = 8}, "1"), ElementsAre(HasSubstr("lower")));
  EXPECT_THAT(notes_for({.law = Dimension::Law::kNormal}, "5"), IsEmpty());
}

TEST(EdgeNotes, TakeAtLeastThreeLevels) {
  EXPECT_THAT(notes_for({.law = Dimension::Law::kLevels, .levels = {16, 32}}, "32"), IsEmpty());
  EXPECT_THAT(notes_for({.law = Dimension::Law::kLevels, .levels = {8, 16, 32}}, "32"),
              ElementsAre(HasSubstr("8 to 32")));
}

}  // namespace
}  // namespace muster::search
