#include "search/dimension.h"

#include <gmock/gmock.h>

#include "search/spaces.h"

namespace muster::search {
namespace {

using testing::ElementsAre;

std::vector<double> all_values(const Dimension& dimension) {
  std::vector<double> values(dimension.count().value());
  for (size_t i = 0; i < values.size(); ++i) values[i] = dimension.nth(static_cast<int64_t>(i));
  return values;
}

TEST(Dimension, HasSciPysQuantilesAndTheirInverses) {
  struct Case {
    Dimension dimension;
    double unit;
    double value;
  };
  const std::vector<Case> cases{
      {{.low = -2, .high = 6}, 0.25, 0},
      {{.low = 1e-4, .high = 1, .is_logarithmic = true}, 0.3, 0.0015848931924611136},
      {{.law = Law::kNormal, .low = 10, .high = 2}, 0.9, 12.5631031310892},
      {{.law = Law::kNormal, .low = 1, .high = 0.5, .is_logarithmic = true},
       0.2,
       1.7845912246608708},
      {{.law = Law::kBeta, .low = 2, .high = 5}, 0.7, 0.36035769038002013}};
  for (const auto& [dimension, unit, value] : cases) {
    EXPECT_NEAR(dimension.quantile(unit), value, 1e-12);
    EXPECT_NEAR(dimension.unit_of(value), unit, 1e-12);
    EXPECT_EQ(dimension.count(), std::nullopt);
  }
}

TEST(Dimension, GivesSixDigitsUnlessTheRangeNeedsMore) {
  EXPECT_EQ(Dimension{}.value_at(1.0 / 3), 0.333333);
  EXPECT_NEAR((Dimension{.low = 1e6, .high = 1e6 + 1}.value_at(1.0 / 3)), 1e6 + 1.0 / 3, 1e-4);
  EXPECT_EQ((Dimension{.low = 0, .high = 0.12345678}.value_at(1)), 0.12345678);
}

TEST(Dimension, StepsGiveValuesAsTheyWouldBeTyped) {
  EXPECT_THAT(all_values({.low = -0.1, .high = 0.35, .step = 0.1}),
              ElementsAre(-0.1, 0, 0.1, 0.2, 0.3));
  EXPECT_THAT(all_values({.low = 3, .high = 11, .round = 4}), ElementsAre(4, 8, 12));
}

TEST(Dimension, EndsOfWholeNumbersAreAsLikelyAsTheOthers) {
  const Dimension four = whole(1, 4);
  EXPECT_EQ(four.value_at(0.249), 1);
  EXPECT_EQ(four.value_at(0.251), 2);
  EXPECT_EQ(four.value_at(0.751), 4);
  EXPECT_EQ(four.value_at(1), 4);
}

TEST(Dimension, LevelsGetStretchesByTheirWeights) {
  const Dimension levels{.law = Law::kLevels, .levels = {8, 16, 64}, .weights = {1, 2, 1}};
  EXPECT_EQ(levels.value_at(0.24), 8);
  EXPECT_EQ(levels.value_at(0.74), 16);
  EXPECT_EQ(levels.value_at(0.76), 64);
  EXPECT_DOUBLE_EQ(levels.unit_of(16), 0.5);
  EXPECT_FALSE(levels.contains(32));
}

TEST(Dimension, EachCountedValueIsFoundAgainAtItsUnit) {
  const std::vector<Dimension> dimensions{
      category(3),
      {.low = 1, .high = 100, .is_logarithmic = true, .step = 1},
      {.low = 0.001, .high = 0.1, .is_logarithmic = true, .round = 0.01},
      {.law = Law::kNormal, .low = 5, .high = 2, .round = 0.5},
      {.law = Law::kBeta, .low = 2, .high = 2, .round = 0.25}};
  for (const Dimension& dimension : dimensions) {
    for (const double value : all_values(dimension)) {
      EXPECT_TRUE(dimension.contains(value)) << value;
      EXPECT_EQ(dimension.value_at(dimension.unit_of(value)), value);
    }
  }
}

TEST(Dimension, ValuesBeyondTheRangeLieBeyondTheUnits) {
  const std::vector<Dimension> dimensions{whole(2, 8),
                                          {.low = 2, .high = 8, .is_logarithmic = true},
                                          {.law = Law::kLevels, .levels = {2, 8}}};
  for (const Dimension& dimension : dimensions) {
    EXPECT_LT(dimension.unit_of(0), 0);
    EXPECT_GT(dimension.unit_of(9), 1);
    EXPECT_FALSE(dimension.contains(9));
  }
}

TEST(Dimension, OverABillionValuesAreNotCounted) {
  EXPECT_EQ(whole(1, 1e6).count(), 1'000'000);
  EXPECT_EQ(whole(1, 1e12).count(), std::nullopt);
}

}  // namespace
}  // namespace muster::search
