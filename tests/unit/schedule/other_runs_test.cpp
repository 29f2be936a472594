#include "schedule/other_runs.h"

#include <deque>
#include <numeric>
#include <random>

#include <gmock/gmock.h>

#include "schedule/explain.h"
#include "schedule/scene.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Runs that see each other's claims, as they would through the board.
class SharedMachine : public testing::Test {
 protected:
  struct Runner : Scene {
    RunClaim own;
    RunClaim posted;
    std::deque<TaskIndex> running;  // The oldest first.
    std::vector<Wait> waits;
    int started = 0;

    void add(int tasks, const Request& request) {
      for (int i = 0; i < tasks; ++i) scheduler().enqueue(add_task(request));
    }
    // Trainings that a follower's tasks, with the request `judge`, may stop.
    void add_judged(int tasks, const Request& request, const Request& judge) {
      campaign.steps[0].stop = StopRule{.judge = 1};
      campaign.steps[1].expected_kind = campaign.intern({.step = 1, .request = judge});
      add(tasks, request);
    }
    // Its client has the same request, and is not ready yet.
    void add_server(const Request& request) {
      const TaskIndex server = add_task(request);
      add_client_of(server, request);
      scheduler().enqueue(server);
    }
    // The second server needs the first to have started, and the client needs the second.
    void add_chain_of_servers(const Request& request) {
      campaign.steps.push_back({.name = "third", .needs = {{1, Until::kStarted}}});
      add_client_of(add_task(request), request);
      add_task(request, 0, 2);
      scheduler().enqueue(0);
    }
    void add_judge(const Request& request) { scheduler().enqueue(add_task(request, 0, 1)); }
    std::string reason() const { return explain(waits.at(0), campaign, capacity, gpus); }
  };

  Runner& add_run(int cpu_count, int cards = 0, int first_cpu = 0) {
    Runner& run = runs_.emplace_back();
    run.capacity = {.cpus = cpu_count, .memory = 100_GiB};
    run.own = {.run = std::string(1, static_cast<char>('a' + runs_.size() - 1)),
               .machine = {cpu_count, 100_GiB},
               .cpu_ids = std::vector<int>(cpu_count)};
    std::iota(run.own.cpu_ids.begin(), run.own.cpu_ids.end(), first_cpu);
    for (int i = 0; i < cards; ++i) run.add_gpu();
    return run;
  }

  void decide(Runner& run) {
    run.own.set_limit(run.capacity);
    MachineView view{now_ += Duration(1), run.own};
    run.gpus = without_other_runs(run.gpus);
    for (const Runner& other : runs_) {
      if (&other == &run) continue;
      view.others.push_back(other.posted);
      for (const HeldRoom& held : other.posted.held) {
        for (const auto& [id, claim] : held.cards) {
          Card& card = run.gpus.cards.at(std::stoi(id));
          card.other_runs.push_back(claim);
          card.holders.push_back(other.own.run);
        }
      }
    }
    const Decisions decisions = run.scheduler().decide(run.gpus, view);
    for (const Placement& placement : decisions.start) run.running.push_back(placement.task);
    run.started += static_cast<int>(decisions.start.size());
    run.waits = decisions.waiting;
    run.posted = run.scheduler().claim(run.own, run.gpus);
  }

  void settle() {
    for (int round = 0; round < 3; ++round) {
      for (Runner& run : runs_) decide(run);
    }
  }

  // The run whose tasks end is the first to hear of it.
  void finish(Runner& run, int tasks = 1) {
    for (; tasks > 0; --tasks) {
      run.scheduler().release(run.running.front());
      run.running.pop_front();
    }
    decide(run);
    settle();
  }

  std::vector<size_t> running() const {
    std::vector<size_t> counts;
    counts.reserve(runs_.size());
    for (const Runner& run : runs_) counts.push_back(run.running.size());
    return counts;
  }

  std::deque<Runner> runs_;
  Instant now_;
};

TEST_F(SharedMachine, MemoryIsNotBookedTwiceAndTheWaitNamesTheOtherRun) {
  Runner& first = add_run(4);
  Runner& second = add_run(4);
  first.add(1, {.memory = 70_GiB});
  second.add(1, {.memory = 70_GiB});
  settle();
  EXPECT_THAT(running(), ElementsAre(1, 0));
  EXPECT_EQ(second.reason(),
            "waiting for another run to leave room for 1 CPU and 70 GiB of memory: a");
  finish(first);
  EXPECT_THAT(running(), ElementsAre(0, 1));
}

TEST_F(SharedMachine, ANewcomerGetsWhatComesFreeUntilTheSharesAreEqual) {
  Runner& first = add_run(4);
  first.add(100, cpus(1));
  settle();
  Runner& second = add_run(4);
  second.add(100, cpus(1));
  settle();
  finish(first);
  EXPECT_THAT(running(), ElementsAre(3, 1));
  for (int i = 0; i < 10; ++i) {
    finish(first);
    EXPECT_THAT(running(), ElementsAre(2, 2));
    finish(second);
    EXPECT_THAT(running(), ElementsAre(2, 2));
  }
}

TEST_F(SharedMachine, WhatComesFreeAtOnceIsSharedToo) {
  Runner& first = add_run(64);
  first.add(1000, cpus(1));
  settle();
  add_run(64).add(1000, cpus(1));
  settle();
  finish(first, 64);
  EXPECT_THAT(running(), ElementsAre(32, 32));
}

TEST_F(SharedMachine, NoRoomIsKeptThatTheOtherRunMayNotUse) {
  Runner& first = add_run(8);
  first.add(100, cpus(1));
  settle();
  Runner& second = add_run(8);
  second.capacity.cpus = 2;
  second.add(100, cpus(1));
  settle();
  finish(first, 8);
  EXPECT_THAT(running(), ElementsAre(6, 2));
}

TEST_F(SharedMachine, ALargeTaskIsPassedForOneRoundAndThenTheRunsAlternate) {
  Runner& small = add_run(4);
  small.add(100, cpus(1));
  settle();
  Runner& large = add_run(4);
  large.add(2, cpus(4));
  settle();
  for (int i = 0; i < 3; ++i) finish(small);
  EXPECT_THAT(running(), ElementsAre(4, 0));
  for (int i = 0; i < 4; ++i) finish(small);
  EXPECT_THAT(running(), ElementsAre(0, 1));
  finish(large);
  EXPECT_THAT(running(), ElementsAre(4, 0));
  for (int i = 0; i < 4; ++i) finish(small);
  EXPECT_THAT(running(), ElementsAre(0, 1));
}

TEST_F(SharedMachine, NothingStandsIdleForATaskThatALongOneKeepsOut) {
  add_run(4).add(1, cpus(1));
  settle();
  Runner& large = add_run(4);
  large.add(1, cpus(4));
  large.add(1, cpus(1));
  Runner& small = add_run(4);
  small.add(100, cpus(1));
  settle();
  finish(small, 2);
  EXPECT_THAT(running(), ElementsAre(1, 1, 2));
}

TEST_F(SharedMachine, AnExclusiveTaskHasTheCpusToItself) {
  Runner& first = add_run(4);
  Runner& second = add_run(4);
  first.add(1, cpus(1));
  second.add(1, {.exclusive = true});
  settle();
  EXPECT_THAT(running(), ElementsAre(1, 0));
  finish(first);
  first.add(1, cpus(1));
  settle();
  EXPECT_THAT(running(), ElementsAre(0, 1));
}

TEST_F(SharedMachine, RunsTakeTurnsForACard) {
  Runner& first = add_run(8, 1);
  Runner& second = add_run(8, 1);
  first.add(10, whole_gpus(1));
  second.add(10, whole_gpus(1));
  settle();
  first.scheduler().release(first.running.front());
  first.running.clear();
  decide(first);
  EXPECT_THAT(first.reason(), HasSubstr("another run to leave room for 1 CPU and a free GPU: b"));
  settle();
  EXPECT_THAT(running(), ElementsAre(0, 1));
  finish(second);
  EXPECT_THAT(running(), ElementsAre(1, 0));
}

TEST_F(SharedMachine, TwoRunsCannotKeepAThirdFromAllCardsBetweenThem) {
  Runner& first = add_run(8, 2);
  Runner& second = add_run(8, 2);
  first.add(100, gpu_share(1, 2));
  second.add(100, gpu_memory(10_GiB));
  settle();
  Runner& whole = add_run(8, 2);
  whole.add(1, whole_gpus(2));
  settle();
  for (int ends = 0; ends < 6 && whole.started == 0; ++ends) {
    for (Runner* run : {&first, &second}) {
      if (!run->running.empty()) finish(*run);
    }
  }
  EXPECT_THAT(running(), ElementsAre(0, 0, 1));
}

TEST_F(SharedMachine, NoCardIsKeptForARunThatWaitsForAStranger) {
  Runner& first = add_run(8, 1);
  Runner& second = add_run(8, 1);
  second.gpus.cards[0].has_strangers = true;
  first.add(2, whole_gpus(1));
  second.add(1, whole_gpus(1));
  settle();
  finish(first);
  EXPECT_THAT(running(), ElementsAre(1, 0));
}

TEST_F(SharedMachine, ARunWithJobsWaitsForNoCpuButForMemory) {
  add_run(2).add(2, {.memory = 30_GiB});
  Runner& second = add_run(2);
  second.capacity = {.memory = 100_GiB, .tasks = 8};
  second.add(8, {.memory = 10_GiB});
  settle();
  EXPECT_THAT(running(), ElementsAre(2, 4));
}

TEST_F(SharedMachine, ARunThatOverbooksLeavesAnotherItsShareAndItsFirstTask) {
  Runner& first = add_run(8);
  first.capacity.cpus = 32;
  first.add(100, cpus(1));
  Runner& second = add_run(8);
  second.add(1, cpus(8));
  second.add(100, cpus(1));
  settle();
  EXPECT_THAT(running(), ElementsAre(32, 1));
  finish(second);
  EXPECT_THAT(running(), ElementsAre(32, 4));
}

TEST_F(SharedMachine, OnlyCpusThatBothMasksHaveAreShared) {
  add_run(4, 0, 0).add(100, cpus(1));
  add_run(4, 0, 4).add(100, cpus(1));
  add_run(12).add(100, cpus(1));
  settle();
  EXPECT_THAT(running(), ElementsAre(4, 4, 4));
}

TEST_F(SharedMachine, ATaskThatARunningOneMayNeedWaitsForNoOtherRun) {
  Runner& first = add_run(2);
  Runner& second = add_run(2);
  const TaskIndex client = first.add_client_of(first.add_task(cpus(1)), cpus(1));
  first.scheduler().enqueue(0);
  second.add(1, cpus(1));
  settle();
  first.scheduler().enqueue(client);
  settle();
  EXPECT_THAT(running(), ElementsAre(2, 1));
}

TEST_F(SharedMachine, AStopRuleGetsOneFollowerBesideAnotherRun) {
  Runner& first = add_run(2);
  Runner& second = add_run(3);
  second.add_judged(1, cpus(1), cpus(1));
  first.add(2, cpus(1));
  settle();
  for (int i = 0; i < 2; ++i) second.add_judge(cpus(1));
  settle();
  EXPECT_THAT(running(), ElementsAre(2, 2));
}

TEST_F(SharedMachine, ServersOfTwoRunsNeverShutTheirClientsOut) {
  for (int i = 0; i < 2; ++i) add_run(4, 2).add_server(whole_gpus(1));
  settle();
  EXPECT_THAT(running(), ElementsAre(1, 0));
  EXPECT_THAT(runs_[1].reason(), HasSubstr("another run"));
  runs_[0].scheduler().enqueue(1);
  settle();
  EXPECT_THAT(running(), ElementsAre(2, 0));
  finish(runs_[0], 2);
  EXPECT_THAT(running(), ElementsAre(0, 1));
}

TEST_F(SharedMachine, NoCardIsKeptForAServerThatMayNotTakeIt) {
  for (int i = 0; i < 2; ++i) add_run(4, 2).add_server(whole_gpus(1));
  settle();
  add_run(4, 2).add(1, whole_gpus(1));
  runs_[2].add(1, whole_gpus(1));
  settle();
  finish(runs_[2]);
  EXPECT_THAT(running(), ElementsAre(1, 0, 1));
}

TEST_F(SharedMachine, AChainOfServersGetsRoomForAllOfThem) {
  for (int i = 0; i < 2; ++i) add_run(4, 3).add_chain_of_servers(whole_gpus(1));
  settle();
  for (const TaskIndex next : {1, 2}) {
    runs_[0].scheduler().enqueue(next);
    settle();
  }
  EXPECT_THAT(running(), ElementsAre(3, 0));
}

TEST_F(SharedMachine, AChainOfServersGoesOnWaitingWhileAnotherServerIsInItsWay) {
  add_run(4, 3).add_server(whole_gpus(1));
  add_run(4, 3).add_chain_of_servers(whole_gpus(1));
  settle();
  EXPECT_THAT(running(), ElementsAre(1, 0));
  finish(runs_[0]);
  EXPECT_THAT(running(), ElementsAre(0, 1));
}

TEST_F(SharedMachine, TrainingsOfTwoRunsLeaveACardForFollowersAndTakeTurns) {
  for (int i = 0; i < 2; ++i) add_run(4, 2).add_judged(3, whole_gpus(1), whole_gpus(1));
  settle();
  EXPECT_THAT(running(), ElementsAre(1, 0));
  runs_[0].add_judge(whole_gpus(1));
  settle();
  EXPECT_THAT(running(), ElementsAre(2, 0));
  finish(runs_[0], 2);
  EXPECT_THAT(running(), ElementsAre(0, 1));
  finish(runs_[1]);
  EXPECT_THAT(running(), ElementsAre(1, 0));
}

TEST_F(SharedMachine, OneSpareCardServesTheFollowersOfAllRuns) {
  for (int i = 0; i < 2; ++i) add_run(4, 3).add_judged(1, whole_gpus(1), whole_gpus(1));
  settle();
  EXPECT_THAT(running(), ElementsAre(1, 1));
}

TEST_F(SharedMachine, TrainingsOfTwoRunsLeaveMemoryForFollowers) {
  for (int i = 0; i < 2; ++i) add_run(4).add_judged(1, {.memory = 45_GiB}, {.memory = 20_GiB});
  settle();
  EXPECT_THAT(running(), ElementsAre(1, 0));
}

TEST_F(SharedMachine, AFirstFollowerGetsACardOutOfTurn) {
  Runner& first = add_run(4, 2);
  Runner& second = add_run(4, 2);
  first.add_judged(1, whole_gpus(1), whole_gpus(1));
  second.add(9, whole_gpus(1));
  settle();
  first.add_judge(whole_gpus(1));
  settle();
  EXPECT_THAT(running(), ElementsAre(1, 1));
  finish(second);
  EXPECT_THAT(running(), ElementsAre(2, 0));
}

TEST_F(SharedMachine, RandomRunsNeverOverbookAndAllEnd) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto below = [&](size_t end) { return static_cast<int>(random() % end); };
    runs_.clear();
    for (int count = 0; count < 3; ++count) {
      Runner& run = add_run(8, 2);
      for (int kind = 0; kind < 3; ++kind) {
        Request request = std::array{cpus(1), gpu_share(1, 3), whole_gpus(1 + below(2))}[below(3)];
        request.cpus = 1 + below(8);
        request.memory = {(10_GiB).count * below(8)};
        request.exclusive = below(10) == 0;
        run.add(4, request);
      }
    }
    for (settle(); running() != std::vector<size_t>(3);) {
      Amount held;
      for (const Runner& run : runs_) {
        for (const HeldRoom& task : run.posted.held)
          held = {held.cpus + task.amount.cpus, held.memory + task.amount.memory};
      }
      ASSERT_LE(held.cpus, 8);
      ASSERT_LE(held.memory, 100_GiB);
      Runner& run = runs_[below(3)];
      std::ranges::shuffle(run.running, random);
      if (!run.running.empty()) finish(run);
    }
    for (const Runner& run : runs_) ASSERT_EQ(run.started, 12);
  }
}

}  // namespace
}  // namespace muster
