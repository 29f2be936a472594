// What failures lead to: `max_failures`, and more memory for a retry.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "engine/scene.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST(MaxFailures, RunningTasksFinishAndNothingMoreStarts) {
  Scene scene(R"(
max_failures: 2
params: {n: {range: [5]}}
run: work s={{ 10 if n == 0 else 1 }} fails={{ n }})");
  scene.options.capacity.cpus = 2;
  std::string reason;
  scene.note_reason_after(9, 4, reason);
  EXPECT_EQ(scene.launch(), RunEnd::kIncomplete);
  EXPECT_EQ(scene.states(), "done failed failed pending pending");
  EXPECT_THAT(scene.messages, HasSubstr("2 tasks have failed, so 'max_failures' lets nothing more "
                                        "start; 1 running task is to finish"));
  EXPECT_THAT(reason, HasSubstr("max_failures"));
}

TEST(MaxFailures, AnAttemptThatIsRetriedAndASkippedTaskDoNotCount) {
  Scene scene(R"(
max_failures: 2
retries: 1
params: {fails: [9, 1, 0]}
steps:
  a: {run: "work s=1 fails={{fails}}"}
  b: {run: work s=1, needs: a})");
  scene.launch();
  EXPECT_EQ(scene.states(), "failed done done skipped done done");
  EXPECT_THAT(scene.messages, Not(HasSubstr("max_failures")));
}

TEST(MaxFailures, EachLaunchCountsItsOwnAndTheOptionOverrulesTheFile) {
  Scene scene("max_failures: 1\nparams: {n: [1, 2, 3]}\nrun: work s=1 fails=1");
  scene.options.capacity.cpus = 1;
  scene.launch();
  EXPECT_EQ(scene.states(), "failed pending pending");
  scene.launch();
  EXPECT_EQ(scene.states(), "done failed pending");
  scene.options.max_failures = INT64_MAX;
  scene.launch();
  EXPECT_EQ(scene.states(), "done done failed");
}

TEST(MaxFailures, ShortQueuesOfQuickTasksAreTakenBack) {
  Scene scene(R"(
max_failures: 1
params: {n: {range: [1000]}}
run: work s=0.001 fails={{ 1 if n == 500 else 0 }})");
  scene.launch();
  const auto& attempts = scene.site.attempts;
  const auto failure = std::ranges::find_if_not(attempts, &fake::Site::Attempt::has_succeeded);
  EXPECT_TRUE(failure->was_queued);
  EXPECT_LE(attempts.back().began, failure->began + fake::seconds(0.001));
}

TEST(MaxFailures, ATaskThatCannotStartCountsAtOnce) {
  Scene scene(R"(
max_failures: 1
params: {n: [1, 2, 3]}
steps:
  a: {run: work s=1, over: []}
  b: {run: work s=1, needs: a, inputs: missing})");
  scene.launch();
  EXPECT_EQ(scene.states(), "done failed pending pending");
}

constexpr const char* kAtQueue = R"(
max_failures: 1
params: {s: [1, 100]}
steps:
  a: {run: "work s={{s}} fails={{ 1 if s == 1 else 0 }}"}
  b: {run: work s=1, needs: a})";

TEST(MaxFailures, WhatWaitsInAQueueIsTakenBack) {
  Scene scene(kAtQueue);
  scene.site.is_queue = scene.options.places.submits_ahead = true;
  EXPECT_EQ(scene.launch(), RunEnd::kIncomplete);
  EXPECT_EQ(scene.states(), "failed done skipped pending");
  EXPECT_EQ(scene.starts(), "1@10 2@10");
  EXPECT_THAT(scene.messages, HasSubstr("the runner is needed for 'max_failures'"));
}

TEST(MaxFailures, WhatFailedWithoutARunnerCountsForTheNext) {
  Scene scene(kAtQueue);
  scene.site.is_queue = scene.options.places.submits_ahead = true;
  scene.interrupt_after(1);
  scene.launch();
  scene.site.pass(fake::seconds(20));
  EXPECT_EQ(scene.launch(), RunEnd::kIncomplete);
  EXPECT_EQ(scene.starts(), "1@10 2@10");
}

TEST(MaxFailures, TheFirstInterruptionAfterItIsStillGentle) {
  Scene scene(kAtQueue);
  scene.interrupt_after(5);
  EXPECT_EQ(scene.launch(), RunEnd::kInterrupted);
  EXPECT_THAT(scene.messages, HasSubstr("interrupted: ending 1 running task"));
}

std::vector<int64_t> gibibytes_reserved(const Scene& scene) {
  std::vector<int64_t> sizes;
  sizes.reserve(scene.site.attempts.size());
  for (const fake::Site::Attempt& attempt : scene.site.attempts)
    sizes.push_back(attempt.order.start.allocation.request.memory.mebibytes() / 1024);
  return sizes;
}

TEST(MemoryByAttempt, ARetryWaitsForItsLargerReservation) {
  Scene scene(R"(
params: {n: [1, 0]}
memory: "{{ (3 + n) * attempt }}G"
retries: 1
run: work s={{ 1 if n else 5 }} fails={{n}})");
  scene.options.capacity.memory = 10_GiB;
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_EQ(scene.starts(), "1@0 2@0 1@5");
  EXPECT_THAT(gibibytes_reserved(scene), ElementsAre(4, 3, 8));
}

TEST(MemoryByAttempt, ARetryThatCanNeverFitFailsUntilItIsBounded) {
  Scene scene("memory: '{{ 4 * attempt }}G'\nretries: 5\nrun: work s=1 fails=2");
  scene.options.capacity.memory = 10_GiB;
  EXPECT_EQ(scene.launch(), RunEnd::kIncomplete);
  EXPECT_THAT(scene.tasks().at(0).reason,
              HasSubstr("attempt 3 can never start: it asks for 12 GiB of memory"));
  scene.write("memory: '{{ min(4 * attempt, 10) }}G'\nretries: 5\nrun: work s=1 fails=2");
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_THAT(gibibytes_reserved(scene), ElementsAre(4, 8, 10));
}

TEST(MemoryByAttempt, TheCommandSeesItAndNothingBecomesStale) {
  const std::string steps = R"(
memory: "{{ attempt }}G"
retries: 1
steps:
  a: {run: work s=1}
  b: {run: "work s=1 fails=1 mb={{muster.memory_mb}}", needs: a})";
  Scene scene(steps);
  scene.launch();
  EXPECT_EQ(fake::word_in(scene.site.attempts.back().order, "mb"), "2048");
  scene.write("stall: 1h\nmax_failures: 5" + steps);
  scene.options.redo = Redo::kChanged;
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_EQ(scene.site.attempts.size(), 3);
  EXPECT_THAT(scene.messages, Not(HasSubstr("stale")));
}

TEST(MemoryByAttempt, AMistakeInALaterAttemptsSizeIsFoundBeforeAnythingRuns) {
  Scene scene("memory: '{{ [4, 8][attempt - 1] }}G'\nretries: 2\nrun: work s=1");
  EXPECT_THROW(scene.launch(), InputError);
  scene.write("cpus: '{{ attempt }}'\nrun: work s=1");
  EXPECT_THROW(scene.launch(), InputError);
}

TEST(MemoryByAttempt, AnAttemptWithoutASizeFailsItsTask) {
  Scene scene("memory: '{{ [4][attempt - 1] }}G'\nrun: work s=1 saves=1");
  EXPECT_EQ(scene.launch(), RunEnd::kIncomplete);
  EXPECT_THAT(scene.tasks().at(0).reason, HasSubstr("'memory' has no size for attempt 2"));
}

}  // namespace
}  // namespace muster
