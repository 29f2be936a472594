#include "schedule/stopping.h"

#include <cmath>

#include <gmock/gmock.h>

namespace muster {
namespace {

using testing::HasSubstr;
using testing::Optional;

Referee patient(int patience, Goal goal = Goal::kMin, double min_delta = 0) {
  return Referee({.metric = "loss", .goal = goal, .patience = patience, .min_delta = min_delta});
}

Referee halving(int first, double factor) {
  return Referee({.metric = "loss", .halving = Halving{first, factor}});
}

bool stops_after(Referee& referee, TaskIndex trial, std::initializer_list<double> values) {
  for (const double value : values) referee.report(trial, value);
  return referee.verdict(trial).has_value();
}

TEST(Patience, RunsOutAfterThatManyValuesWithoutANewBest) {
  Referee referee = patient(2);
  EXPECT_FALSE(stops_after(referee, 0, {}));
  EXPECT_FALSE(stops_after(referee, 0, {3, 4, 2, 5}));
  EXPECT_TRUE(stops_after(referee, 0, {2}));
  EXPECT_THAT(referee.verdict(0), Optional(HasSubstr("loss has not beaten 2 in 2 reports")));
}

TEST(Patience, IsEachTrialsOwn) {
  Referee referee = patient(1);
  EXPECT_TRUE(stops_after(referee, 0, {1, 2}));
  EXPECT_FALSE(stops_after(referee, 1, {9, 8}));
}

TEST(Patience, CountsOnlyGainsAboveTheLeastDelta) {
  Referee referee = patient(1, Goal::kMax, 0.5);
  EXPECT_FALSE(stops_after(referee, 0, {1, 2}));
  EXPECT_TRUE(stops_after(referee, 0, {2.25}));
}

TEST(Patience, AnyNumberBeatsNan) {
  Referee referee = patient(1);
  EXPECT_FALSE(stops_after(referee, 0, {NAN, 100}));
  EXPECT_TRUE(stops_after(referee, 0, {NAN}));
}

TEST(Halving, KeepsTheBestShareRoundedUp) {
  Referee referee = halving(1, 3);
  for (TaskIndex trial = 0; trial < 7; ++trial) referee.report(trial, trial);
  for (TaskIndex trial = 0; trial < 7; ++trial) {
    EXPECT_EQ(referee.verdict(trial).has_value(), trial >= 3) << trial;
  }
}

TEST(Halving, AnEarlyTrialDoesNotEscapeThoseThatComeLater) {
  Referee referee = halving(1, 2);
  EXPECT_FALSE(stops_after(referee, 0, {5}));
  EXPECT_FALSE(stops_after(referee, 1, {1}));
  EXPECT_THAT(referee.verdict(0), Optional(HasSubstr("not among the best 1 of 2")));
}

TEST(Halving, ComparesOnlyAtRungs) {
  Referee referee = halving(2, 2);
  EXPECT_FALSE(stops_after(referee, 0, {1, 5, 1, 1}));
  EXPECT_FALSE(stops_after(referee, 1, {9}));
  EXPECT_FALSE(stops_after(referee, 1, {4, 9}));
  EXPECT_TRUE(stops_after(referee, 1, {2}));
}

TEST(Halving, ARungThatWasPassedIsNotJudgedAgain) {
  Referee referee = halving(1, 2);
  EXPECT_FALSE(stops_after(referee, 0, {5, 4}));
  EXPECT_FALSE(stops_after(referee, 1, {1}));
  EXPECT_FALSE(stops_after(referee, 0, {}));
}

TEST(Halving, ARungThatWasRushedThroughStillCounts) {
  Referee referee = halving(1, 2);
  EXPECT_FALSE(stops_after(referee, 0, {1}));
  EXPECT_TRUE(stops_after(referee, 1, {5, 0}));
}

TEST(Halving, EqualTrialsAllGoOnAndNanDoesNot) {
  Referee referee = halving(1, 4);
  EXPECT_FALSE(stops_after(referee, 0, {1}));
  EXPECT_FALSE(stops_after(referee, 1, {1}));
  EXPECT_TRUE(stops_after(referee, 2, {NAN}));
}

TEST(Halving, AForgottenTrialLeavesItsRungs) {
  Referee referee = halving(1, 2);
  referee.report(0, 1);
  referee.forget(0);
  EXPECT_FALSE(stops_after(referee, 1, {5}));
}

}  // namespace
}  // namespace muster
