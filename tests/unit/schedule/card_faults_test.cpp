#include "schedule/card_faults.h"

#include <gmock/gmock.h>

#include "schedule/explain.h"
#include "schedule/scene.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

class Faults : public testing::Test, protected Scene {
 protected:
  Faults() {
    for (int i = 0; i < 2; ++i) add_gpu();
  }

  static Allocation on(size_t card) {
    return {.request = whole_gpus(1), .cards = {std::to_string(card)}};
  }
  void succeed(TaskIndex task, size_t card) {
    faults_.started(task, on(card));
    faults_.succeeded(task, on(card));
  }
  bool is_moved(TaskIndex task, size_t card, bool tells_of_fault = false) {
    faults_.started(task, on(card));
    return faults_.failed(task, on(card), gpus.cards, tells_of_fault);
  }
  std::vector<std::string> placed(int tasks, const Request& request) {
    for (int i = 0; i < tasks; ++i) scheduler().enqueue(add_task(request));
    const Decisions decisions = scheduler().decide(gpus);
    if (!decisions.waiting.empty())
      reason_ = explain(decisions.waiting[0], campaign, capacity, gpus);
    std::vector<std::string> cards;
    for (const Placement& placement : decisions.start)
      cards.insert(cards.end(), placement.allocation.cards.begin(),
                   placement.allocation.cards.end());
    return cards;
  }

  CardFaults faults_;
  std::string reason_;
};

class OnTrial : public Faults {
 protected:
  OnTrial() {
    faults_.started(0, on(0));
    for (const TaskIndex task : {1, 1, 2}) EXPECT_FALSE(is_moved(task, 1));
    for (const TaskIndex task : {3, 4}) EXPECT_TRUE(is_moved(task, 1));
    succeed(0, 0);
    EXPECT_THAT(faults_.take_blames(), IsEmpty());
    succeed(3, 0);
    blames_ = faults_.take_blames();
  }

  std::vector<CardFaults::Blame> blames_;
};

TEST_F(OnTrial, ABlamedCardGivesItsFailuresBackAndTakesAnyTask) {
  ASSERT_EQ(blames_.size(), 1U);
  EXPECT_EQ(blames_[0].card, "1");
  EXPECT_FALSE(blames_[0].sets_aside);
  EXPECT_THAT(blames_[0].charged, ElementsAre(Pair(1, 2), Pair(2, 1)));
  EXPECT_EQ(faults_.health_of("1"), CardHealth::kGood);
}

TEST_F(OnTrial, ACardIsSetAsideOnceOneMoreTaskHasFailedThereAndSucceededElsewhere) {
  EXPECT_TRUE(is_moved(4, 1));
  EXPECT_EQ(faults_.health_of("1"), CardHealth::kWithheld);
  succeed(1, 0);
  EXPECT_THAT(faults_.take_blames(), IsEmpty());
  succeed(4, 0);
  const auto blames = faults_.take_blames();
  ASSERT_EQ(blames.size(), 1U);
  EXPECT_TRUE(blames[0].sets_aside);
  EXPECT_THAT(blames[0].charged, IsEmpty());
  EXPECT_EQ(faults_.health_of("1"), CardHealth::kSetAside);
  EXPECT_THAT(faults_.take_blames(), IsEmpty());
}

TEST_F(OnTrial, AnOutageThatIsOverCostsNoCard) {
  succeed(1, 1);
  succeed(4, 0);
  EXPECT_THAT(faults_.take_blames(), IsEmpty());
  EXPECT_EQ(faults_.health_of("1"), CardHealth::kGood);
}

TEST_F(OnTrial, ATaskThatFailsAnywhereProvesNothingAndIsMovedOnce) {
  EXPECT_TRUE(is_moved(1, 1));
  EXPECT_FALSE(is_moved(1, 0));
  EXPECT_EQ(faults_.health_of("1"), CardHealth::kGood);
  EXPECT_FALSE(is_moved(1, 1));
  EXPECT_THAT(faults_.take_blames(), IsEmpty());
}

TEST_F(Faults, TheDriversWordsMoveTheFirstTaskEvenToAnUntriedCard) {
  EXPECT_TRUE(is_moved(0, 0, true));
  succeed(0, 1);
  EXPECT_TRUE(faults_.take_blames().at(0).sets_aside);
}

TEST_F(Faults, ASuspectedCardGetsNoMoreTasksThanMayStillFail) {
  succeed(0, 0);
  for (TaskIndex task = 1; task < 5; ++task) is_moved(task, 1);
  EXPECT_EQ(faults_.health_of("1", 3), CardHealth::kFailing);
  EXPECT_EQ(faults_.health_of("1", 2), CardHealth::kWithheld);
  gpus.cards[1].health = CardHealth::kWithheld;
  EXPECT_THAT(placed(2, whole_gpus(1)), ElementsAre("0"));
}

TEST_F(Faults, NothingIsMovedWhereTasksFailOnEveryCard) {
  for (TaskIndex task = 0; task < 20; ++task) EXPECT_FALSE(is_moved(task, task % 2));
  EXPECT_THAT(faults_.take_blames(), IsEmpty());
}

TEST_F(Faults, BadSettingsInARowCostOneMoveEachAndNoCard) {
  succeed(0, 0);
  for (TaskIndex task = 1; task < 10; ++task) EXPECT_EQ(is_moved(task, 1), task >= 3);
  for (TaskIndex task = 3; task < 10; ++task) EXPECT_FALSE(is_moved(task, 0));
  succeed(10, 0);
  EXPECT_THAT(faults_.take_blames(), IsEmpty());
  EXPECT_EQ(faults_.health_of("0"), CardHealth::kGood);
}

TEST_F(Faults, ASuccessOnTheCardClearsIt) {
  succeed(0, 0);
  for (TaskIndex task = 1; task < 5; ++task) is_moved(task, 1);
  succeed(5, 1);
  succeed(4, 0);
  EXPECT_THAT(faults_.take_blames(), IsEmpty());
  EXPECT_EQ(faults_.health_of("1"), CardHealth::kGood);
}

TEST_F(Faults, AFewFailuresInARowProveNothingWhereTasksOftenFailByChance) {
  for (TaskIndex task = 0; task < 100; ++task) {
    if (task % 3 == 0) is_moved(task, task % 2);
    succeed(task, task % 2);
  }
  for (TaskIndex task = 100; task < 104; ++task) is_moved(task, 1);
  succeed(103, 0);
  EXPECT_THAT(faults_.take_blames(), IsEmpty());
  for (TaskIndex task = 104; task < 108; ++task) is_moved(task, 1);
  EXPECT_EQ(faults_.take_blames().size(), 1U);
}

TEST_F(Faults, ATaskIsNotMovedWhereNoOtherCardCouldHoldIt) {
  gpus.cards[0].total = 8_GiB;
  EXPECT_FALSE(
      faults_.failed(0, {.request = gpu_memory(16_GiB), .cards = {"1"}}, gpus.cards, true));
  EXPECT_FALSE(
      faults_.failed(1, {.request = whole_gpus(2), .cards = {"0", "1"}}, gpus.cards, true));
}

TEST_F(Faults, ACardThatIsSetAsideGetsNoTask) {
  gpus.cards[0].health = CardHealth::kSetAside;
  EXPECT_THAT(placed(2, whole_gpus(1)), ElementsAre("1"));
  EXPECT_THAT(reason_, HasSubstr("GPU 0 is set aside"));
}

TEST_F(Faults, ATaskThatCannotDoWithoutItGetsItRatherThanWaitForEver) {
  gpus.cards[0].health = CardHealth::kSetAside;
  EXPECT_THAT(placed(1, whole_gpus(2)), ElementsAre("0", "1"));
}

TEST_F(Faults, OnlyMovedTasksAvoidACardThatIsMerelyFailing) {
  gpus.cards[0].health = CardHealth::kFailing;
  Request moved = whole_gpus(1);
  moved.gpu.avoids_failures = true;
  EXPECT_THAT(placed(2, moved), ElementsAre("1"));
  EXPECT_THAT(placed(1, whole_gpus(1)), ElementsAre("0"));
}

TEST_F(Faults, ATaskDoesNotWaitForTheCardOfAServerThatItNeeds) {
  gpus.cards[1].health = CardHealth::kSetAside;
  const TaskIndex server = add_task(whole_gpus(1));
  const TaskIndex client = add_client_of(server, whole_gpus(1));
  scheduler().adopt(server, on(0));
  EXPECT_THAT(placed(1, whole_gpus(1)), IsEmpty());
  scheduler().enqueue(client);
  EXPECT_THAT(placed(0, {}), ElementsAre("1"));
}

TEST_F(Faults, AFollowerThatFeedsAStopRuleTakesAWithheldCardButNoneThatIsSetAside) {
  campaign.steps[0].stop = StopRule{.judge = 1};
  scheduler().adopt(add_task(whole_gpus(1)), on(0));
  scheduler().enqueue(add_task(whole_gpus(1), 0, 1));
  gpus.cards[1].health = CardHealth::kSetAside;
  EXPECT_THAT(placed(0, {}), IsEmpty());
  gpus.cards[1].health = CardHealth::kWithheld;
  EXPECT_THAT(placed(0, {}), ElementsAre("1"));
}

TEST_F(Faults, ACardInExclusiveModeTakesOneTask) {
  gpus.cards[0].is_exclusive = true;
  EXPECT_THAT(placed(9, gpu_share(1, 3)), ElementsAre("0", "1", "1", "1"));
}

}  // namespace
}  // namespace muster
