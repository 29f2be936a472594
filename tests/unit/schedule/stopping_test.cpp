#include "schedule/stopping.h"

#include <cmath>

#include <gmock/gmock.h>

namespace muster {
namespace {

using testing::HasSubstr;
using testing::Optional;

StopDecider patient(int patience, Goal goal = Goal::kMin, double min_delta = 0) {
  return StopDecider(
      {.metric = "loss", .goal = goal, .patience = patience, .min_delta = min_delta});
}

StopDecider halving(int first, double factor) {
  return StopDecider({.metric = "loss", .halving = Halving{first, factor}});
}

bool stops_after(StopDecider& decider, TaskIndex trial, std::initializer_list<double> values) {
  for (const double value : values) decider.report(trial, value);
  return decider.verdict(trial).has_value();
}

TEST(Patience, RunsOutAfterThatManyValuesWithoutANewBest) {
  StopDecider decider = patient(2);
  EXPECT_FALSE(stops_after(decider, 0, {}));
  EXPECT_FALSE(stops_after(decider, 0, {3, 4, 2, 5}));
  EXPECT_TRUE(stops_after(decider, 0, {2}));
  EXPECT_THAT(decider.verdict(0), Optional(HasSubstr("loss has not beaten 2 in 2 reports")));
}

TEST(Patience, IsEachTrialsOwn) {
  StopDecider decider = patient(1);
  EXPECT_TRUE(stops_after(decider, 0, {1, 2}));
  EXPECT_FALSE(stops_after(decider, 1, {9, 8}));
}

TEST(Patience, CountsOnlyGainsAboveTheLeastDelta) {
  StopDecider decider = patient(1, Goal::kMax, 0.5);
  EXPECT_FALSE(stops_after(decider, 0, {1, 2}));
  EXPECT_TRUE(stops_after(decider, 0, {2.25}));
}

TEST(Patience, AnyNumberBeatsNan) {
  StopDecider decider = patient(1);
  EXPECT_FALSE(stops_after(decider, 0, {NAN, 100}));
  EXPECT_TRUE(stops_after(decider, 0, {NAN}));
}

TEST(Halving, KeepsTheBestShareRoundedUp) {
  StopDecider decider = halving(1, 3);
  for (TaskIndex trial = 0; trial < 7; ++trial) decider.report(trial, trial);
  for (TaskIndex trial = 0; trial < 7; ++trial) {
    EXPECT_EQ(decider.verdict(trial).has_value(), trial >= 3) << trial;
  }
}

TEST(Halving, AnEarlyTrialDoesNotEscapeThoseThatComeLater) {
  StopDecider decider = halving(1, 2);
  EXPECT_FALSE(stops_after(decider, 0, {5}));
  EXPECT_FALSE(stops_after(decider, 1, {1}));
  EXPECT_THAT(decider.verdict(0), Optional(HasSubstr("not among the best 1 of 2")));
}

TEST(Halving, HyperbandSparesOneMoreAndHasOnlyTheRungsThatItNames) {
  StopDecider decider(
      {.metric = "loss", .halving = Halving{.rungs = {2}, .spares_one_more = true}});
  for (TaskIndex trial = 0; trial < 6; ++trial) {
    for (const double value : {-1.0 * trial, 1.0 * trial}) decider.report(trial, value);
  }
  for (TaskIndex trial = 0; trial < 6; ++trial)
    EXPECT_EQ(stops_after(decider, trial, {9, 9, 9, 9, 9.0 - trial}), trial >= 3) << trial;
}

TEST(Halving, ALenientHyperbandGoesByATrialsBestValue) {
  for (const bool is_lenient : {false, true}) {
    StopDecider decider(
        {.metric = "loss", .halving = Halving{.first = 2, .goes_by_best = is_lenient}});
    EXPECT_FALSE(stops_after(decider, 0, {2, 2}));
    EXPECT_EQ(stops_after(decider, 1, {1, 3}), !is_lenient);
  }
}

// Task 10 * trial + seed.
StopDecider with_seeds(TaskIndex trials, double factor) {
  StopDecider decider = halving(1, factor);
  for (TaskIndex task = 0; task < 10 * trials; ++task)
    decider.seat(task, {task / 10, {.low = task % 10}});
  return decider;
}

TEST(HalvingWithSeeds, ATrialGoesOnOrStopsAsAWholeByItsMean) {
  StopDecider decider = with_seeds(2, 2);
  for (const auto& [task, value] : std::map<TaskIndex, double>{{0, 0}, {1, 10}, {10, 2}, {11, 3}})
    decider.report(task, value);
  for (const TaskIndex task : {0, 1, 2})
    EXPECT_THAT(decider.verdict(task), Optional(HasSubstr("was not among the best")));
  for (const TaskIndex task : {10, 11, 12}) EXPECT_FALSE(decider.verdict(task));
}

TEST(HalvingWithSeeds, AHardFoldIsComparedOnlyWithTheSameFold) {
  StopDecider decider = with_seeds(3, 3);
  EXPECT_FALSE(stops_after(decider, 0, {100}));
  EXPECT_FALSE(stops_after(decider, 1, {2}));
  EXPECT_FALSE(stops_after(decider, 10, {99}));
  EXPECT_TRUE(stops_after(decider, 21, {3}));
}

TEST(HalvingWithSeeds, TheLastTrialAtARungGoesOn) {
  StopDecider decider = with_seeds(2, 2);
  for (const auto& [task, value] : std::map<TaskIndex, double>{{0, 5}, {1, 5}, {10, 4}})
    decider.report(task, value);
  EXPECT_TRUE(decider.verdict(0));
  EXPECT_FALSE(stops_after(decider, 11, {8}));
}

TEST(Halving, ComparesOnlyAtRungs) {
  StopDecider decider = halving(2, 2);
  EXPECT_FALSE(stops_after(decider, 0, {1, 5, 1, 1}));
  EXPECT_FALSE(stops_after(decider, 1, {9}));
  EXPECT_FALSE(stops_after(decider, 1, {4, 9}));
  EXPECT_TRUE(stops_after(decider, 1, {2}));
}

TEST(Halving, ARungThatWasPassedIsNotJudgedAgain) {
  StopDecider decider = halving(1, 2);
  EXPECT_FALSE(stops_after(decider, 0, {5, 4}));
  EXPECT_FALSE(stops_after(decider, 1, {1}));
  EXPECT_FALSE(stops_after(decider, 0, {}));
}

TEST(Halving, ARungThatWasRushedThroughStillCounts) {
  StopDecider decider = halving(1, 2);
  EXPECT_FALSE(stops_after(decider, 0, {1}));
  EXPECT_TRUE(stops_after(decider, 1, {5, 0}));
}

TEST(Halving, EqualTrialsAllGoOnAndNanDoesNot) {
  StopDecider decider = halving(1, 4);
  EXPECT_FALSE(stops_after(decider, 0, {1}));
  EXPECT_FALSE(stops_after(decider, 1, {1}));
  EXPECT_TRUE(stops_after(decider, 2, {NAN}));
}

TEST(Halving, AForgottenTrialLeavesItsRungs) {
  StopDecider decider = halving(1, 2);
  decider.report(0, 1);
  decider.forget(0);
  EXPECT_FALSE(stops_after(decider, 1, {5}));
}

}  // namespace
}  // namespace muster
