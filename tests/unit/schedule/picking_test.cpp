#include "schedule/picking.h"

#include <cmath>

#include <gmock/gmock.h>

namespace muster {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Picking : public testing::Test {
 protected:
  void add(std::optional<double> value, State state = State::kDone,
           std::optional<CheckpointIndex> checkpoint = std::nullopt) {
    all_.push_back(campaign_.tasks.size());
    campaign_.tasks.push_back({.checkpoint = checkpoint, .progress = {.state = state}});
    values_.push_back(value);
  }

  void judge(CheckpointIndex checkpoint, std::initializer_list<std::optional<double>> values) {
    for (const auto& value : values) add(value, value ? State::kDone : State::kFailed, checkpoint);
  }

  auto best(Goal goal = Goal::kMin) const { return pick_best(campaign_, all_, metric_of_, goal); }
  auto mean() const { return mean_metric(campaign_, all_, metric_of_); }

 private:
  Campaign campaign_;
  std::vector<TaskIndex> all_;
  std::vector<std::optional<double>> values_;
  MetricOf metric_of_ = [this](TaskIndex task) { return values_[task]; };
};

TEST_F(Picking, TheGoalDecidesAndTheEarlierWinsATie) {
  for (const double value : {2, 1, 3, 1, 3}) add(value);
  EXPECT_THAT(best(Goal::kMin), ElementsAre(1));
  EXPECT_THAT(best(Goal::kMax), ElementsAre(2));
}

TEST_F(Picking, OnlyASuccessWithANumberCanWin) {
  add(0, State::kFailed);
  add(std::nullopt);
  add(NAN);
  EXPECT_THAT(best(), IsEmpty());
  add(9, State::kStopped);
  EXPECT_THAT(best(), ElementsAre(3));
}

TEST_F(Picking, TheJudgesOfACheckpointWinTogetherByTheirMean) {
  judge(0, {0, 9});
  judge(1, {3, 4});
  EXPECT_THAT(best(), ElementsAre(2, 3));
}

TEST_F(Picking, APartlyJudgedCheckpointWinsOnlyWhereNoneWasJudgedInFull) {
  judge(0, {std::nullopt, 1});
  EXPECT_THAT(best(), ElementsAre(1));
  judge(1, {8, 9});
  judge(2, {0, std::nullopt});
  EXPECT_THAT(best(), ElementsAre(2, 3));
}

TEST_F(Picking, AMeanLeavesOutFailuresAndGaps) {
  add(100, State::kFailed);
  add(std::nullopt);
  EXPECT_EQ(mean(), std::nullopt);
  add(1);
  add(2);
  EXPECT_EQ(mean(), 1.5);
}

}  // namespace
}  // namespace muster
