#include "probe/usage/quiet_clock.h"

#include <gtest/gtest.h>

namespace muster {
namespace {

using namespace std::chrono_literals;

// The quiet time after so many samples, a second apart, that are all like `activity`.
Duration quiet_after(QuietClock& clock, int samples, Activity activity = {}) {
  activity.length = 1s;
  for (int i = 0; i < samples; ++i) clock.add(activity, 1s);
  return clock.quiet_time();
}

TEST(QuietClock, IdleThreadsAreNoWork) {
  QuietClock clock(1min);
  EXPECT_EQ(quiet_after(clock, 600, {.cpu_seconds = 0.02, .processes = 1}), 600s);
  EXPECT_EQ(quiet_after(clock, 600, {.cpu_seconds = 0.1, .processes = 70}), 1200s);
  EXPECT_EQ(quiet_after(clock, 600, {.cpu_seconds = 0.7, .processes = 500}), 1800s);
}

TEST(QuietClock, AMonitorThatWakesNowAndThenIsNoWork) {
  QuietClock clock(1min);
  for (int round = 0; round < 40; ++round) {
    quiet_after(clock, 1, {.cpu_seconds = 0.2, .processes = 1});
    quiet_after(clock, 14);
  }
  EXPECT_EQ(clock.quiet_time(), 600s);
}

TEST(QuietClock, ALightButSteadyLoadIsWork) {
  QuietClock clock(1min);
  for (int sample = 0; sample < 600; ++sample)
    EXPECT_LT(quiet_after(clock, 1, {.cpu_seconds = 0.04, .processes = 1}), 1min);
}

TEST(QuietClock, AnySignOfWorkStartsItAnew) {
  QuietClock clock(1min);
  for (const Activity& sign :
       {Activity{.cpu_seconds = 1}, {.has_moved_data = true}, {.has_used_gpu = true}}) {
    EXPECT_EQ(quiet_after(clock, 100), 100s);
    EXPECT_EQ(quiet_after(clock, 1, sign), 0s);
  }
}

TEST(QuietClock, ATaskThatKeepsWaitingForACpuIsAtWork) {
  QuietClock clock(1min);
  EXPECT_EQ(quiet_after(clock, 2, {.is_runnable = true}), 2s);
  EXPECT_EQ(quiet_after(clock, 1), 3s);
  EXPECT_EQ(quiet_after(clock, 100, {.is_runnable = true}), 0s);
}

// The sampler spares itself a look at the cards after a sample that shows work.
TEST(QuietClock, ASampleThatShowsWorkNeedsNoOtherToCount) {
  EXPECT_FALSE((Activity{.length = 1s, .cpu_seconds = 0.01, .is_runnable = true}.shows_work()));
  const Activity computes{.length = 1s, .cpu_seconds = 0.55, .processes = 1};
  EXPECT_TRUE(computes.shows_work());
  QuietClock clock(1min);
  quiet_after(clock, 10);
  EXPECT_EQ(quiet_after(clock, 1, computes), 0s);
}

TEST(QuietClock, StandsStillWhileTheTaskOrItsMachineIsSuspended) {
  QuietClock clock(1min);
  quiet_after(clock, 10);
  EXPECT_EQ(quiet_after(clock, 100, {.is_suspended = true}), 10s);
  clock.add({.length = 8h}, 1s);
  EXPECT_EQ(clock.quiet_time(), 11s);
}

TEST(QuietClock, ThreadsThatOnlyWakeEachOtherWriteNothing) {
  EXPECT_FALSE(carries_data(0, 0));
  EXPECT_FALSE(carries_data(10, 10));
  EXPECT_FALSE(carries_data(10, 80));
  EXPECT_TRUE(carries_data(1, 2));
  EXPECT_TRUE(carries_data(11, 120));
}

}  // namespace
}  // namespace muster
