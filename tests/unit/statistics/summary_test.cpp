#include "statistics/summary.h"

#include <random>

#include <gmock/gmock.h>

#include "statistics/student.h"

namespace muster {
namespace {

using ::testing::DoubleEq;
using ::testing::ElementsAre;
using ::testing::IsNan;

// The expected values are those of SciPy 1.10's t.ppf(0.975, df) and 2 * t.sf(t, df).
TEST(Student, AgreesWithSciPy) {
  EXPECT_NEAR(critical_t(1), 12.70620474, 1e-6);
  EXPECT_NEAR(critical_t(2), 4.30265273, 1e-6);
  EXPECT_NEAR(critical_t(3.7), 2.86752071, 1e-6);
  EXPECT_NEAR(critical_t(30), 2.04227246, 1e-6);
  EXPECT_NEAR(critical_t(100000), 1.95998771, 1e-6);
  EXPECT_NEAR(two_sided_p(0, 3) / 1, 1, 1e-8);
  EXPECT_NEAR(two_sided_p(0.01, 1) / 0.9936340145, 1, 1e-8);
  EXPECT_NEAR(two_sided_p(-2.5, 4.3) / 0.06244807464, 1, 1e-8);
  EXPECT_NEAR(two_sided_p(1.9, 5000) / 0.05749059552, 1, 1e-8);
  EXPECT_NEAR(two_sided_p(40, 12) / 3.851229581e-14, 1, 1e-8);
}

TEST(Summary, EqualValuesHaveNoSpread) {
  const Summary summary = summarise(std::vector{0.1, 0.1, 0.1});
  EXPECT_EQ(summary.mean, 0.1);
  EXPECT_EQ(summary.margin, 0);
  EXPECT_EQ(difference_between(summary, summary).p, 1);
}

TEST(Summary, OneValueSaysNothingOfTheSpread) {
  const Summary one = summarise(std::vector{2.0});
  EXPECT_THAT(one.margin, IsNan());
  EXPECT_THAT(difference_between(one, summarise(std::vector{9.0})).p, IsNan());
}

TEST(Summary, ValuesThatAreNotFiniteShowInTheMean) {
  EXPECT_THAT(summarise(std::vector<double>{1, NAN}).mean, IsNan());
  EXPECT_EQ(summarise(std::vector<double>{1, INFINITY}).mean, INFINITY);
}

TEST(Difference, PureNoiseIsSignificantInAboutOneCaseOfTwenty) {
  std::mt19937 chance(1);
  std::normal_distribution<double> noise(100, 10);
  const auto sample = [&](size_t size) {
    std::vector<double> values(size);
    for (double& value : values) value = noise(chance);
    return summarise(values);
  };
  for (const size_t size : {1, 5}) {
    int significant = 0;
    for (int i = 0; i < 2000; ++i)
      significant += difference_between(sample(5), sample(size)).p < 0.05 ? 1 : 0;
    EXPECT_NEAR(significant, 100, 35);
  }
}

TEST(Holm, MultipliesByTheTestsThatAreLeftAndKeepsTheOrder) {
  EXPECT_THAT(correct_for_many(std::vector<double>{0.04, NAN, 0.01, 0.03, 0.6}),
              ElementsAre(DoubleEq(0.09), IsNan(), DoubleEq(0.04), DoubleEq(0.09), DoubleEq(0.6)));
}

}  // namespace
}  // namespace muster
