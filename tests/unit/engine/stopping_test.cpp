// Cancels, Ctrl-C and crashes.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "engine/scene.h"

namespace muster {
namespace {

constexpr const char* kThreeOfTwo = "params: {n: [1, 2, 3]}\ncpus: 2\nretries: 1\nrun: work s=10";

TEST(Cancelling, ARunningTaskGivesItsRoomToTheNextAndIsNotRetried) {
  Scene scene(kThreeOfTwo);
  scene.cancel_after(3, {{1}});
  EXPECT_EQ(scene.launch(), RunEnd::kIncomplete);
  EXPECT_EQ(scene.states(), "cancelled done done");
  EXPECT_EQ(scene.starts(), "1@0 2@0 3@3");
}

TEST(Cancelling, AWaitingTaskNeverStarts) {
  Scene scene(kThreeOfTwo);
  scene.cancel_after(3, {{3}});
  scene.launch();
  EXPECT_EQ(scene.states(), "done done cancelled");
  EXPECT_EQ(scene.starts(), "1@0 2@0");
}

TEST(Cancelling, ATaskThatFailsJustBeforeTheCancelReachesItIsNotRetried) {
  Scene scene("retries: 3\nrun: work s=3.2 fails=1");
  scene.cancel_after(3, {{1}});
  scene.launch();
  EXPECT_EQ(scene.states(), "cancelled");
  EXPECT_EQ(scene.starts(), "1@0");
}

TEST(Cancelling, TasksThatNeedACancelledOneAreSkipped) {
  Scene scene("steps: {train: {run: work s=10}, test: {run: work, needs: train}}");
  scene.cancel_after(3, {{1}});
  EXPECT_EQ(scene.launch(), RunEnd::kIncomplete);
  EXPECT_EQ(scene.states(), "cancelled skipped");
}

TEST(Cancelling, TheWholeRunEndsAndTheNextLaunchRunsItAgain) {
  Scene scene(kThreeOfTwo);
  scene.cancel_after(3);
  EXPECT_EQ(scene.launch(), RunEnd::kInterrupted);
  EXPECT_EQ(scene.states(), "cancelled cancelled cancelled");
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
}

TEST(Cancelling, ATaskInAShortQueueNeverStartsAndThoseBesideItDo) {
  Scene scene("params: {n: {range: [100]}}\nrun: work s=0.001");
  scene.cancel_after(0.0155, {{75}});
  bool was_queued = false;
  scene.site.after(fake::seconds(0.0154), [&] {
    for (const auto& [leader, queue] : scene.site.behind)
      was_queued |= std::ranges::count(queue, 75, &Order::task) > 0;
  });
  scene.launch();
  ASSERT_TRUE(was_queued);
  EXPECT_EQ(scene.tasks()[74].reason, "cancelled before it started");
  EXPECT_EQ(scene.site.attempts.size(), 99);
}

TEST(Interrupting, RunningTasksEndAndTheOthersStayPending) {
  Scene scene(R"(
params: {n: [1, 2]}
steps:
  a: {run: work s=10, cpus: 4}
  b: {run: work s=10, needs: a})");
  scene.interrupt_after(3);
  EXPECT_EQ(scene.launch(), RunEnd::kInterrupted);
  EXPECT_EQ(scene.states(), "cancelled pending pending pending");
  EXPECT_THAT(scene.messages, testing::HasSubstr("interrupted: ending 1 running task"));
}

TEST(Crashing, TheNextLaunchAdoptsWhatRunsAndCountsItsRoom) {
  Scene scene(kThreeOfTwo);
  scene.crash_after(0.01);
  scene.site.pass(fake::seconds(4));
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_EQ(scene.starts(), "1@0 2@0 3@10");
}

TEST(Crashing, AFailureThatNobodySawIsReportedBeforeItIsRunAgain) {
  Scene scene("run: work s=10 fails=1");
  scene.crash_after(0.01);
  scene.site.pass(fake::seconds(60));
  EXPECT_EQ(scene.launch(), RunEnd::kIncomplete);
  EXPECT_EQ(scene.site.attempts.size(), 1);
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
}

TEST(Crashing, ARunningTaskThatTheCampaignHasLostKeepsItsRoom) {
  Scene scene("params: {n: [1]}\ncpus: 4\nrun: work s=10");
  scene.crash_after(0.01);
  scene.write("params: {n: [2]}\ncpus: 4\nrun: work s=10");
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_EQ(scene.starts(), "1@0 2@10");
}

}  // namespace
}  // namespace muster
