#include "search/importance.h"

#include <numbers>

#include <gmock/gmock.h>

#include "search/random.h"
#include "search/spaces.h"

namespace muster::search {
namespace {

using testing::IsEmpty;

auto are_near(const std::vector<double>& shares, double tolerance) {
  return testing::Pointwise(testing::DoubleNear(tolerance), shares);
}

std::vector<double> shares_after(int trials, const Space& space, const Objective& objective) {
  return importances(space.dimensions, run(draw, space, trials, objective));
}

double slope(const Setting& x) { return 2 * x[0] + x[1]; }

TEST(Importance, GoesByTheSquaresOfSlopes) {
  const std::vector<double> shares = shares_after(25, cube(3), slope);
  EXPECT_THAT(shares, are_near({0.8, 0.2, 0}, 0.03));
  EXPECT_NEAR(std::accumulate(shares.begin(), shares.end(), 0.0), 1, 1e-12);
}

// Its third parameter acts only together with the first. The total indices are 0.558, 0.442 and
// 0.244.
TEST(Importance, IsRightForIshigamisFunction) {
  const Dimension angle{.low = -std::numbers::pi, .high = std::numbers::pi};
  const auto ishigami = [](const Setting& x) {
    return std::sin(x[0]) * (1 + 0.1 * std::pow(x[2], 4)) + 7 * square(std::sin(x[1]));
  };
  EXPECT_THAT(shares_after(130, {{angle, angle, angle}}, ishigami),
              are_near({0.448, 0.356, 0.196}, 0.06));
}

// The total effects are 5/48, 8/48 and 2/48.
TEST(Importance, CountsAParameterOnlyWhereItIsActive) {
  const Space space{{category(2), {}, {}}, [](Setting& x) {
                      x[x[0] == 0 ? 2 : 1] = kNan;
                      return true;
                    }};
  const auto loss = [](const Setting& x) { return x[0] == 0 ? 2 * x[1] - 1 : x[2] - 0.5; };
  EXPECT_THAT(shares_after(40, space, loss), are_near({5.0 / 15, 8.0 / 15, 2.0 / 15}, 0.05));
}

TEST(Importance, BlamesTheParameterThatMakesRunsDiverge) {
  const auto loss = [](const Setting& x) { return x[1] > 0.7 ? 1e20 * x[0] : x[0]; };
  EXPECT_THAT(shares_after(40, cube(2), loss), are_near({0, 1}, 0.1));
}

TEST(Importance, LearnsFromTrialsThatWereCutShort) {
  Trials trials = run(draw, cube(2), 25, [](const Setting& x) { return x[1]; });
  for (Trial& trial : trials) trial.fate = trial.loss > 0.1 ? Fate::kCutShort : Fate::kScored;
  EXPECT_THAT(importances(cube(2).dimensions, trials), are_near({0, 1}, 0.05));
}

TEST(Importance, SaysNothingOfNoise) {
  Random random(1);
  for (const int trials : {12, 20, 40}) {
    EXPECT_THAT(shares_after(trials, cube(4), [&](const Setting&) { return random.normal(); }),
                IsEmpty());
  }
}

TEST(Importance, SaysNothingOfFewTrialsOrEqualLosses) {
  EXPECT_THAT(shares_after(0, cube(2), slope), IsEmpty());
  EXPECT_THAT(shares_after(6, cube(2), slope), IsEmpty());
  EXPECT_THAT(shares_after(30, cube(2), [](const Setting&) { return 1; }), IsEmpty());
}

TEST(Importance, SaysNothingOfOneLossThatDiffersByRounding) {
  Trials trials = run(draw, cube(2), 20, [](const Setting&) { return 0.3; });
  trials[0].loss = 0.1 + 0.2;
  EXPECT_THAT(importances(cube(2).dimensions, trials), IsEmpty());
}

TEST(Importance, SaysNothingOfStaleTrials) {
  Trials trials = run(draw, cube(2), 25, slope);
  for (Trial& trial : trials) trial.is_stale = true;
  EXPECT_THAT(importances(cube(2).dimensions, trials), IsEmpty());
}

}  // namespace
}  // namespace muster::search
