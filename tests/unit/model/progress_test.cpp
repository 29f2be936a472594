#include "model/progress.h"

#include <gtest/gtest.h>

namespace muster {
namespace {

struct Life {
  int retries = 0;
  Progress progress;

  bool take(decltype(Event::what) what) { return apply(progress, {1, std::move(what)}, retries); }
  bool start() { return take(AttemptStarted{.serial = progress.serial + 1}); }
  bool end(Ending ending, std::optional<int> code = std::nullopt) {
    return take(AttemptEnded{progress.serial, {.ending = ending, .exit_code = code}});
  }
  State attempt(Ending ending, std::optional<int> code = std::nullopt) {
    start();
    end(ending, code);
    return progress.state;
  }
};

TEST(Progress, FailuresAndTimeoutsUseUpTheRetries) {
  Life life{.retries = 2};
  EXPECT_EQ(life.attempt(Ending::kExited, 1), State::kPending);
  EXPECT_EQ(life.attempt(Ending::kTimedOut, 0), State::kPending);
  EXPECT_EQ(life.attempt(Ending::kExited, 1), State::kFailed);
}

TEST(Progress, LossesHaveABoundOfTheirOwn) {
  Life life;
  for (int loss = 1; loss < kMaxLosses; ++loss)
    EXPECT_EQ(life.attempt(Ending::kLost), State::kPending);
  EXPECT_EQ(life.attempt(Ending::kLost), State::kFailed);
}

TEST(Progress, AFullDiskIsNotTheTasksFault) {
  Life life;
  EXPECT_EQ(life.attempt(Ending::kDiskFull, 1), State::kPending);
  EXPECT_EQ(life.attempt(Ending::kNotStarted), State::kPending);
  EXPECT_EQ(life.progress.attempts, 1);
  EXPECT_EQ(life.progress.failures, 0);
}

TEST(Progress, ReplayedEventsChangeNothing) {
  Life life{.retries = 5};
  life.attempt(Ending::kExited, 1);
  life.start();
  EXPECT_FALSE(life.take(AttemptStarted{.serial = 1}));
  EXPECT_FALSE(life.take(AttemptEnded{1, {.exit_code = 1}}));
  EXPECT_FALSE(life.take(AttemptStarted{.serial = 2}));
  EXPECT_EQ(life.progress.state, State::kRunning);
  EXPECT_EQ(life.progress.attempts, 2);
  EXPECT_EQ(life.progress.failures, 1);
}

TEST(Progress, ARetryGoesOnCountingAttemptsAndARedoStartsOver) {
  Life life;
  life.attempt(Ending::kExited, 1);
  life.take(Reopened{.redo = false});
  EXPECT_EQ(life.attempt(Ending::kExited, 0), State::kDone);
  EXPECT_EQ(life.progress.attempts, 2);

  life.take(Reopened{.redo = true});
  life.start();
  EXPECT_EQ(life.progress.attempts, 1);
  EXPECT_EQ(life.progress.serial, 3);
  EXPECT_FALSE(life.progress.redo);
}

TEST(Progress, ATaskThatIsRedoneWhileItRunsEndsFirst) {
  Life life;
  life.start();
  life.take(Reopened{.redo = true});
  EXPECT_EQ(life.progress.state, State::kRunning);
  life.end(Ending::kExited, 0);
  EXPECT_EQ(life.progress.state, State::kPending);
  EXPECT_TRUE(life.progress.redo);
}

TEST(Progress, OnlyAPendingTaskCanBeWithdrawn) {
  Life life;
  life.attempt(Ending::kExited, 0);
  EXPECT_FALSE(life.take(Withdrawn{State::kCancelled}));
  EXPECT_EQ(life.progress.state, State::kDone);
}

}  // namespace
}  // namespace muster
