#include <gmock/gmock.h>

#include "schedule/scene.h"

namespace muster {
namespace {

using testing::Each;
using testing::ElementsAre;

class Shares : public testing::Test, protected Scene {
 protected:
  Shares() {
    capacity = {.cpus = 16, .memory = 100_GiB, .machine_cpus = 16};
    for (Step& step : campaign.steps) step.threads = Threads::kShare;
  }

  void add(int tasks, const Request& request, StepIndex step = 0) {
    for (int i = 0; i < tasks; ++i) add_task(request, 0, step);
  }

  // Makes these tasks ready, and gives the shares of those that start.
  std::vector<int> start(TaskIndex first, TaskIndex end) {
    for (TaskIndex task = first; task < end; ++task) scheduler().enqueue(task);
    std::vector<int> shares;
    for (const Placement& placement : scheduler().decide(gpus).start)
      shares.push_back(scheduler().cpu_share(placement.task, gpus));
    return shares;
  }
};

TEST_F(Shares, ALoneStepHasTheMachineAndASweepDividesIt) {
  add(1, cpus(1));
  add(3, cpus(1), 1);
  EXPECT_THAT(start(0, 1), ElementsAre(16));
  scheduler().release(0);
  EXPECT_THAT(start(1, 4), ElementsAre(5, 5, 5));
}

TEST_F(Shares, TheFirstAndTheLastTaskOfAStepGetTheSame) {
  add(4, cpus(1));
  for (TaskIndex task = 0; task < 4; ++task) {
    EXPECT_THAT(start(task, task + 1), ElementsAre(4));
    scheduler().release(task);
  }
}

TEST_F(Shares, TasksThatAreDoneOrLeftOutDoNotCount) {
  add(3, cpus(1));
  campaign.tasks[1].progress.state = State::kDone;
  campaign.tasks[2].part = Part::kLeftOut;
  EXPECT_THAT(start(0, 1), ElementsAre(16));
}

TEST_F(Shares, TheyGoByHowManyFitAtOnce) {
  for (int i = 0; i < 2; ++i) add_gpu();
  add(100, gpu_share(1, 2));
  EXPECT_THAT(start(0, 100), ElementsAre(4, 4, 4, 4));
}

TEST_F(Shares, OneAtATimeHasAllThatTheRunMayUse) {
  capacity.cpus = 6;
  capacity.tasks = 1;
  add(100, cpus(1));
  EXPECT_THAT(start(0, 100), ElementsAre(6));
}

TEST_F(Shares, OverbookingAddsNoCpus) {
  capacity.cpus = 64;
  add(32, cpus(1));
  EXPECT_THAT(start(0, 32), Each(1));
}

TEST_F(Shares, WhatOtherStepsReserveIsLeftToThem) {
  campaign.steps[0].threads = Threads::kReserved;
  add(1, cpus(10));
  add(2, cpus(1), 1);
  EXPECT_THAT(start(0, 3), ElementsAre(0, 3, 3));
}

}  // namespace
}  // namespace muster
