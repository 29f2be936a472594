// Places that queue tasks and find room for them.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "engine/scene.h"

namespace muster {
namespace {

using testing::HasSubstr;

class QueueScene : public Scene {
 public:
  explicit QueueScene(const std::string& campaign, bool submits_ahead = false) : Scene(campaign) {
    site.is_queue = true;
    options.capacity = {};
    options.places.submits_ahead = submits_ahead;
  }
};

constexpr const char* kChain = R"(
params: {fails: [0, 9]}
steps:
  a: {run: "work s=100 fails={{fails}}"}
  b: {run: work s=1, needs: a})";

TEST(AtAQueue, RoomIsTheQueuesAffairAndTheTaskLimitIsNot) {
  QueueScene scene("params: {n: [1, 2, 3]}\ncpus: 999\ngpus: 8\nrun: work s=5");
  scene.options.capacity.tasks = 2;
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_EQ(scene.starts(), "1@10 2@10 3@25");
}

TEST(AtAQueue, ATaskIsSubmittedOnceWhatItNeedsIsDone) {
  QueueScene scene(kChain);
  scene.launch();
  EXPECT_EQ(scene.starts(), "1@10 2@10 3@120");
  EXPECT_EQ(scene.states(), "done failed done skipped");
}

TEST(AtAQueue, WhatIsSubmittedAheadFinishesWithNoRunner) {
  QueueScene scene(kChain, true);
  scene.interrupt_after(1);
  EXPECT_EQ(scene.launch(), RunEnd::kInterrupted);
  EXPECT_EQ(scene.states(), "queued queued queued queued");
  EXPECT_THAT(scene.messages, HasSubstr("4 tasks stay at the cluster"));
  scene.site.pass(fake::seconds(500));
  EXPECT_EQ(scene.starts(), "1@10 2@10 3@110");
  scene.launch();
  EXPECT_EQ(scene.states(), "done failed done skipped");
  EXPECT_EQ(scene.site.attempts.size(), 3);
}

TEST(AtAQueue, ATaskThatUsesAMetricIsNotSubmittedAhead) {
  QueueScene scene(R"(
steps:
  a: {run: work s=100 prints=1, metrics: {loss: 'loss (\S+)'}}
  b: {run: "work s={{a.loss}}", needs: a})",
                   true);
  scene.launch();
  EXPECT_EQ(scene.starts(), "1@10 2@120");
  EXPECT_THAT(scene.messages, HasSubstr("the runner is needed for 'b'"));
}

TEST(AtAQueue, ADoomedTaskLeavesTheQueueAtOnce) {
  QueueScene scene(R"(
steps:
  slow: {run: work s=1000}
  broken: {run: work s=1 fails=1}
  both: {run: work s=1, needs: [slow, broken]})",
                   true);
  size_t waiting = 1;
  scene.site.after(fake::seconds(20), [&] { waiting = scene.site.waiting.size(); });
  scene.launch();
  EXPECT_EQ(waiting, 0);
  EXPECT_EQ(scene.states(), "done failed skipped");
}

TEST(AtAQueue, ACancelledTaskLeavesTheQueueWithoutRunning) {
  QueueScene scene("params: {n: [1, 2]}\nrun: work s=5");
  scene.cancel_after(3, {{1}});
  scene.launch();
  EXPECT_EQ(scene.states(), "cancelled done");
  EXPECT_EQ(scene.starts(), "2@10");
}

}  // namespace
}  // namespace muster
