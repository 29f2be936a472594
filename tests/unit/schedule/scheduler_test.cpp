#include <gmock/gmock.h>

#include "schedule/scene.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Scheduling : public testing::Test, protected Scene {
 protected:
  TaskIndex queue(const Request& request, int priority = 0, StepIndex step = 0) {
    const TaskIndex task = add_task(request, priority, step);
    scheduler().enqueue(task);
    return task;
  }
  void queue_many(int count, const Request& request) {
    for (int i = 0; i < count; ++i) queue(request);
  }

  // The tasks that start once these have ended.
  std::vector<TaskIndex> after(std::initializer_list<TaskIndex> ended = {}) {
    for (const TaskIndex task : ended) scheduler().release(task);
    forecast().revise();
    decisions_ = scheduler().decide(gpus);
    std::vector<TaskIndex> started;
    for (const Placement& placement : decisions_.start) started.push_back(placement.task);
    return started;
  }

  // Of each task that the last decision started, such as "0" or "2,3".
  std::vector<std::string> cards() const {
    std::vector<std::string> all;
    for (const Placement& placement : decisions_.start) {
      std::string& text = all.emplace_back();
      for (const std::string& card : placement.allocation.cards)
        text += (text.empty() ? "" : ",") + card;
    }
    return all;
  }

  Wait wait_of(TaskIndex task) const {
    const auto wait = std::ranges::find(decisions_.waiting, campaign.tasks[task].kind, &Wait::kind);
    EXPECT_NE(wait, decisions_.waiting.end());
    return wait != decisions_.waiting.end() ? *wait : Wait();
  }

 private:
  Decisions decisions_;
};

TEST_F(Scheduling, HigherPriorityStartsFirst) {
  capacity.cpus = 1;
  queue(cpus(1));
  const TaskIndex urgent = queue(cpus(1), 5);
  EXPECT_THAT(after(), ElementsAre(urgent));
}

TEST_F(Scheduling, SmallTasksPassALargeOneUntilOnlyTheyAreInItsWay) {
  capacity.cpus = 2;
  const TaskIndex slow = queue(cpus(1));
  const TaskIndex large = queue(cpus(2));
  queue_many(5, cpus(1));
  EXPECT_THAT(after(), ElementsAre(slow, 2));
  EXPECT_EQ(wait_of(large).shortage, Shortage::kCpus);
  EXPECT_THAT(after({2}), ElementsAre(3));
  EXPECT_THAT(after({slow}), IsEmpty());
  EXPECT_EQ(wait_of(4).set_aside_for, large);
  EXPECT_THAT(after({3}), ElementsAre(large));
}

TEST_F(Scheduling, ThreeThirdsFitOneCardExactly) {
  add_gpu();
  queue_many(4, gpu_share(1, 3));
  EXPECT_THAT(after(), ElementsAre(0, 1, 2));
  EXPECT_EQ(wait_of(3).shortage, Shortage::kGpus);
}

TEST_F(Scheduling, SharingTasksSpreadOverIdleCardsFirst) {
  add_gpu();
  add_gpu();
  queue_many(4, gpu_share(1, 4));
  after();
  EXPECT_THAT(cards(), ElementsAre("0", "1", "0", "1"));
}

TEST_F(Scheduling, SharingTasksPackWhileAnotherWaitsForWholeCards) {
  for (int i = 0; i < 4; ++i) add_gpu();
  queue_many(4, gpu_share(1, 2));
  queue(whole_gpus(2));
  after();
  EXPECT_THAT(cards(), ElementsAre("0", "1", "0", "1", "2,3"));
}

TEST_F(Scheduling, ALongQueueForWholeCardsLetsOnlyAFewPass) {
  add_gpu();
  queue(gpu_share(1, 2));
  const TaskIndex whole = queue(whole_gpus(1));
  queue_many(9, whole_gpus(1));
  queue_many(20, gpu_share(1, 2));
  EXPECT_THAT(after(), ElementsAre(0, 11));
  EXPECT_THAT(after({0}), ElementsAre(12));
  EXPECT_THAT(after({11}), ElementsAre(13));
  EXPECT_THAT(after({12}), IsEmpty());
  EXPECT_THAT(after({13}), ElementsAre(whole));
}

TEST_F(Scheduling, ATaskIsChargedTheLargerOfItsDeclaredAndItsObservedMemory) {
  add_gpu(24_GiB);
  const TaskIndex first = queue(gpu_memory(10_GiB));
  EXPECT_THAT(after(), ElementsAre(first));
  const TaskIndex large = queue(gpu_memory(15_GiB));
  EXPECT_THAT(after(), IsEmpty());  // Although the first has not allocated anything yet.

  gpus.peaks[first] = 18_GiB;
  queue(gpu_memory(8_GiB));
  EXPECT_THAT(after(), IsEmpty());
  EXPECT_THAT(after({first}), ElementsAre(large, 2));
}

TEST_F(Scheduling, AWholeCardWaitsForStrangersButNotForADisplay) {
  add_gpu().has_strangers = true;
  Card& desktop = add_gpu();
  desktop.outside_memory = desktop.display_memory = 1_GiB;
  queue_many(2, whole_gpus(1));
  EXPECT_THAT(after(), ElementsAre(0));
  EXPECT_THAT(cards(), ElementsAre("1"));
}

TEST_F(Scheduling, AutoRunsAloneAndThenPacksUntilTheCardIsSaturated) {
  add_gpu(24_GiB);
  queue_many(9, {.gpu = {.count = 1, .profile = 7}});
  EXPECT_THAT(after(), ElementsAre(0));
  forecast().note_gpu(0, {.peak = 1_GiB, .load = 35});
  EXPECT_THAT(after({0}), ElementsAre(1, 2, 3));
}

TEST_F(Scheduling, SmallAutoTasksFillTheRoomBesideALargeOne) {
  add_gpu(24_GiB);
  for (const char* model : {"large", "small", "large", "large", "small"}) {
    const TaskIndex task = add_task({.gpu = {.count = 1, .profile = 7}});
    set_params(task, {"model", model, "seed", std::to_string(task)});
  }
  forecast().note_gpu(0, {.peak = 15_GiB});
  forecast().note_gpu(1, {.peak = 4_GiB});
  for (const TaskIndex task : {2, 3, 4}) scheduler().enqueue(task);
  EXPECT_THAT(after(), ElementsAre(2, 4));
  EXPECT_EQ(wait_of(3).need.peak, 15_GiB);
}

TEST_F(Scheduling, AnAutoTaskThatHasSettledIsNoLongerAlone) {
  add_gpu(24_GiB);
  queue_many(2, {.gpu = {.count = 1, .profile = 7}});
  EXPECT_THAT(after(), ElementsAre(0));
  forecast().note_gpu(0, {.peak = 6_GiB, .load = 10});
  EXPECT_THAT(after(), ElementsAre(1));
}

// Each task has taken the given time in an earlier launch.
class Ordering : public Scheduling {
 protected:
  TaskIndex timed(double seconds, const Request& request = cpus(1), int priority = 0,
                  StepIndex step = 0) {
    const TaskIndex task = add_task(request, priority, step);
    set_params(task, {"name", "t" + std::to_string(task)});
    recall_time(task, seconds);
    return task;
  }
  std::vector<TaskIndex> order_of(std::initializer_list<TaskIndex> ready) {
    for (const TaskIndex task : ready) scheduler().enqueue(task);
    return after();
  }
};

TEST_F(Ordering, TheLongestStartsFirstWithinAPriority) {
  EXPECT_THAT(order_of({timed(10), timed(100), timed(1, cpus(1), 5), timed(40)}),
              ElementsAre(2, 1, 3, 0));
}

TEST_F(Ordering, TasksOfNearlyOneLengthKeepTheFilesOrder) {
  EXPECT_THAT(order_of({timed(95), timed(100), timed(108), timed(103)}), ElementsAre(0, 1, 2, 3));
}

TEST_F(Ordering, AShortTaskThatALongOneNeedsGoesFirst) {
  const auto ready = {timed(100), timed(10)};
  add_need(timed(500, cpus(1), 0, 1), 1);
  EXPECT_THAT(order_of(ready), ElementsAre(1, 0));
}

TEST_F(Ordering, AStepOfWhichNothingIsKnownKeepsItsPlace) {
  EXPECT_THAT(order_of({timed(10), timed(100), add_task(cpus(1), 0, 1)}), ElementsAre(1, 0, 2));
}

TEST_F(Ordering, TasksThatRunOneAtATimeKeepTheFilesOrder) {
  campaign.steps[0].max_parallel = 1;
  EXPECT_THAT(order_of({timed(10), timed(100)}), ElementsAre(0));
}

TEST_F(Ordering, SoDoAllWithOneSlot) {
  capacity.tasks = 1;
  EXPECT_THAT(order_of({timed(10), timed(100)}), ElementsAre(0));
}

TEST_F(Ordering, RoomThatIsKeptForALargeTaskIsLentToWhatEndsInTime) {
  capacity.cpus = 2;
  const auto tasks = {timed(100, cpus(1), 9),
                      timed(20, cpus(1), 9),
                      timed(50, cpus(2), 5),
                      timed(900),
                      timed(300),
                      timed(70),
                      timed(8)};
  for (const TaskIndex task : tasks) scheduler().enqueue(task);
  EXPECT_THAT(after(), ElementsAre(0, 1));
  EXPECT_THAT(after({1}), ElementsAre(5));
  EXPECT_THAT(after({0}), ElementsAre(6));
  EXPECT_THAT(after({5, 6}), ElementsAre(2));
}

TEST_F(Scheduling, TrialsLeaveRoomForTheFollowerThatStopsThem) {
  add_gpu();
  add_gpu();
  campaign.steps[0].stop = {.judge = 1};
  campaign.steps[1].expected_kind = campaign.intern({.step = 1, .request = gpu_share(1, 2)});
  queue_many(6, gpu_share(1, 2));
  EXPECT_THAT(after(), ElementsAre(0, 1, 2));
  EXPECT_EQ(wait_of(3).shortage, Shortage::kJudge);
  const TaskIndex judge = queue(gpu_share(1, 2), 0, 1);
  EXPECT_THAT(after(), ElementsAre(judge));
}

}  // namespace
}  // namespace muster
