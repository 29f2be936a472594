// The rules of one launch.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "engine/scene.h"

namespace muster {
namespace {

using testing::HasSubstr;

TEST(Running, ATaskStartsAsSoonAsItsCpusAreFree) {
  Scene scene("params: {s: [3, 5, 1, 2]}\ncpus: 2\nrun: work s={{s}}");
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_EQ(scene.starts(), "1@0 2@0 3@3 4@4");
  EXPECT_EQ(scene.states(), "done done done done");
}

TEST(Running, MaxParallelLimitsOnlyItsOwnStep) {
  Scene scene(R"(
params: {n: [1, 2]}
steps:
  a: {run: work s=2, max_parallel: 1}
  b: {run: work s=2})");
  scene.launch();
  EXPECT_EQ(scene.starts(), "1@0 3@0 4@0 2@2");
}

TEST(Running, HigherPriorityStartsFirst) {
  Scene scene(R"(
cpus: 4
steps:
  low: {priority: -1, run: work s=1}
  plain: {repeats: 2, run: work s=1}
  high: {priority: 5, run: work s=1})");
  scene.launch();
  EXPECT_EQ(scene.starts(), "4@0 2@1 3@2 1@3");
}

TEST(Running, NothingRunsBesideAnExclusiveTask) {
  Scene scene(R"(
steps:
  before: {run: work s=10}
  timed: {run: work s=10, exclusive: true}
  after: {run: work s=10, needs: before})");
  std::array<std::string, 3> reasons;
  scene.note_reason_after(5, 2, reasons[0]);
  scene.note_reason_after(5, 3, reasons[1]);
  scene.note_reason_after(15, 3, reasons[2]);
  scene.launch();
  EXPECT_EQ(scene.starts(), "1@0 2@10 3@20");
  EXPECT_THAT(reasons, testing::ElementsAre(HasSubstr("it is exclusive"),
                                            HasSubstr("waiting for step 'before'"),
                                            HasSubstr("an exclusive task")));
}

TEST(Running, SmallTasksPassALargeOneButDoNotStarveIt) {
  Scene scene(R"(
steps:
  long: {cpus: 2, run: work s=10}
  large: {cpus: 4, run: work s=1}
  small: {cpus: 2, repeats: 3, run: work s=8})");
  std::string reason;
  scene.note_reason_after(14, 5, reason);
  scene.launch();
  EXPECT_EQ(scene.starts(), "1@0 3@0 4@8 2@16 5@17");
  EXPECT_THAT(reason, HasSubstr("room is being kept"));
}

TEST(Running, TasksShareACardByTheirMemory) {
  Scene scene("params: {n: [1, 2, 3]}\ngpu_memory: 10G\nrun: work s=5");
  scene.site.gpus.cards.push_back({.id = "GPU-0", .total = 24_GiB});
  scene.launch();
  EXPECT_EQ(scene.starts(), "1@0 2@0 3@5");
  EXPECT_THAT(scene.site.attempts.back().order.start.allocation.cards,
              testing::ElementsAre("GPU-0"));
}

TEST(Running, ATaskWaitsOnlyForTheTasksThatItNeeds) {
  Scene scene(R"(
params: {s: [2, 7]}
steps:
  train: {run: "work s={{s}}"}
  test: {run: work s=1, needs: train}
  plot: {run: work s=1, needs: test, over: []})");
  scene.launch();
  EXPECT_EQ(scene.starts(), "1@0 2@0 3@2 4@7 5@8");
}

TEST(Running, AListOfNeedsWaitsForAllOfThem) {
  Scene scene(R"(
steps:
  a: {run: work s=2}
  b: {run: work s=5}
  last: {needs: [a, b], priority: 9, run: work})");
  scene.launch();
  EXPECT_EQ(scene.starts(), "1@0 2@0 3@5");
}

TEST(Running, StartedLetsAClientRunBesideItsServer) {
  Scene scene(R"(
steps:
  server: {run: work s=9}
  client: {needs: {server: started}, run: work s=1})");
  scene.launch();
  EXPECT_EQ(scene.starts(), "1@0 2@0");
}

TEST(Running, AFailureSkipsWhatNeedsItButNotWhatWaitsForItsEnd) {
  Scene scene(R"(
params: {fails: [0, 1]}
steps:
  a: {run: "work s=1 fails={{fails}}"}
  b: {run: work s=1, needs: a}
  c: {run: work s=1, needs: b}
  tidy: {run: "work saw={{ '+'.join(a.state) }}", over: [], needs: {a: ended}})");
  const auto seen_by_tidy = [&] {
    const auto& attempts = scene.site.attempts;
    const auto is_tidy = [](const auto& attempt) { return attempt.order.task == 7; };
    return fake::word_in(std::find_if(attempts.rbegin(), attempts.rend(), is_tidy)->order, "saw");
  };
  EXPECT_EQ(scene.launch(), RunEnd::kIncomplete);
  ASSERT_EQ(scene.states(), "done failed done skipped done skipped done");
  EXPECT_THAT(scene.tasks()[3].reason, HasSubstr("failed"));
  EXPECT_EQ(seen_by_tidy(), "done+failed");

  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_EQ(seen_by_tidy(), "done+done");
}

TEST(Running, TasksThatNeedARetriedOneWaitForItsSuccess) {
  Scene scene(R"(
steps:
  shaky: {run: work s=1 fails=1, retries: 1}
  after: {run: work s=1, needs: shaky})");
  scene.launch();
  EXPECT_EQ(scene.starts(), "1@0 1@1 2@2");
}

TEST(Running, AFailedTaskIsRetriedAsOftenAsItMayBe) {
  Scene scene("params: {fails: [2, 3]}\nretries: 2\nrun: work s=1 fails={{fails}}");
  scene.launch();
  EXPECT_EQ(scene.starts(), "1@0 2@0 1@1 2@1 1@2 2@2");
  EXPECT_EQ(scene.states(), "done failed");
}

TEST(Running, ALostAttemptCostsNoRetryUntilTheThird) {
  Scene scene("params: {loses: [2, 3]}\nrun: work s=1 loses={{loses}}");
  scene.launch();
  EXPECT_EQ(scene.states(), "done failed");
  EXPECT_EQ(scene.site.attempts.size(), 6);
}

TEST(Running, ATaskThatSavesIsStartedAgainUnlessItGetsNowhere) {
  Scene scene("params: {s: [2, 0.1]}\nrun: work s={{s}} saves=120");
  scene.launch();
  EXPECT_EQ(scene.states(), "done failed");
  EXPECT_EQ(scene.tasks()[0].progress.attempts, 121);
  EXPECT_EQ(scene.tasks()[1].progress.attempts, 101);
  EXPECT_THAT(scene.tasks()[1].reason, HasSubstr("asked to be started again 100 times"));
}

TEST(Running, ACommandGetsTheMetricOfTheTaskThatItNeeds) {
  Scene scene(R"(
steps:
  a: {run: "work s=1 prints=3,0.25", metrics: {loss: 'loss (\S+)'}}
  b: {run: "work s=1 got={{a.loss}}", needs: a})");
  scene.launch();
  EXPECT_EQ(fake::word_in(scene.site.attempts.back().order, "got"), "0.25");
}

TEST(Running, ATaskWhoseCommandLacksAMetricFailsWithoutStarting) {
  Scene scene(R"(
steps:
  a: {run: work s=1, metrics: {loss: 'loss (\S+)'}}
  b: {run: "work got={{a.loss}}", needs: a})");
  scene.launch();
  EXPECT_EQ(scene.states(), "done failed");
  EXPECT_EQ(scene.starts(), "1@0");
  EXPECT_THAT(scene.messages, HasSubstr("did not report the metric 'loss'"));
}

TEST(Running, AStopRuleEndsATaskThatNoLongerImproves) {
  Scene scene(R"(
params: {prints: ["5,4,3,2,1,0", "5,4,6,7,8,9"]}
run: work s=700 prints={{raw(prints)}}
metrics: {loss: 'loss (\S+)'}
stop: {metric: loss, goal: min, patience: 2})");
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_EQ(scene.states(), "done stopped");
  EXPECT_THAT(scene.tasks()[1].duration({}),
              testing::Optional(testing::AllOf(testing::Gt(fake::seconds(400)),
                                               testing::Lt(fake::seconds(403)))));
}

constexpr const char* kFollowed = R"(
steps:
  train: {run: work s=5 writes=3}
  test: {run: work s=1, follow: {step: train, files: "ckpt-*"}}
  plot: {run: work s=1, needs: test, over: []})";

TEST(Running, AFollowerGetsATaskForEachCheckpointBeforeWhatNeedsItStarts) {
  Scene scene(kFollowed);
  scene.launch();
  EXPECT_EQ(scene.starts(), "1@0 3@5 4@5 5@5 2@6");
  scene.launch();
  EXPECT_EQ(scene.site.attempts.size(), 5);
}

TEST(Running, OnlyQuickTasksAreQueuedBehindOthers) {
  const auto count_queued = [](const std::string& seconds) {
    Scene scene("params: {n: {range: [100]}}\nrun: work s=" + seconds);
    EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
    EXPECT_EQ(scene.site.attempts.size(), 100);
    return std::ranges::count_if(scene.site.attempts, &fake::Site::Attempt::was_queued);
  };
  EXPECT_GT(count_queued("0.001"), 80);
  EXPECT_EQ(count_queued("0.01"), 0);
}

TEST(Running, TasksThatWaitedBehindAFailureStillRunOnce) {
  Scene scene("params: {n: {range: [100]}}\nrun: work s=0.001 fails={{1 if n == 70 else 0}}");
  scene.launch();
  EXPECT_EQ(scene.site.attempts.size(), 100);
  EXPECT_EQ(std::ranges::count_if(scene.site.attempts, &fake::Site::Attempt::has_succeeded), 99);
}

}  // namespace
}  // namespace muster
