// A second `muster run`, while the first goes on.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "engine/search_scene.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;
using Verdict = FeedAnswer::Verdict;

std::string sweep_over(std::string_view values, std::string_view script = "s=10") {
  return fmt::format("params: {{n: [{}]}}\nrun: work n={{{{n}}}} {}\n", values, script);
}

std::function<void(LaunchOptions&)> selecting(const SelectionText& text,
                                              Redo redo = Redo::kNothing) {
  return [=](LaunchOptions& options) {
    options.selection = Selection(text);
    options.redo = redo;
  };
}

TEST(Feeding, NewTasksStartAtOnceBesideTheRunningOnes) {
  Scene scene(sweep_over("1, 2"));
  scene.feed_after(3, sweep_over("0, 1, 2"));
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_EQ(scene.starts(), "1@0 2@0 3@3");
  EXPECT_EQ(scene.answer().verdict, Verdict::kAccepted);
  EXPECT_EQ(scene.answer().added, 1);
  EXPECT_EQ(scene.answer().resumed, 0);
}

TEST(Feeding, AMistakeLeavesTheRunAsItWas) {
  for (const std::string& mistake :
       {std::string("run: ["), sweep_over("7", "{{m}}"), sweep_over("7") + "cpus: 5",
        sweep_over("7") + "inputs: [absent]"}) {
    Scene scene(sweep_over("1, 2"));
    scene.options.capacity.tasks = 1;
    scene.feed_after(3, mistake);
    EXPECT_EQ(scene.launch(), RunEnd::kSucceeded) << mistake;
    EXPECT_EQ(scene.starts(), "1@0 2@10");
    EXPECT_EQ(scene.states(), "done done");
    EXPECT_EQ(scene.messages, "");
    EXPECT_EQ(scene.answer().verdict, Verdict::kMistake);
    EXPECT_THAT(scene.answer().diagnostics, HasSubstr("campaign.yaml:"));
  }
}

constexpr const char* kQuickFailure = "s={{ [1, 10][n] }} fails={{ 1 - n }}";

TEST(Feeding, AFailedTaskIsRetriedAndNoLongerFailsTheRun) {
  Scene scene(sweep_over("0, 1", kQuickFailure));
  scene.feed_after(3, sweep_over("0, 1", kQuickFailure));
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_EQ(scene.starts(), "1@0 2@0 1@3");
  EXPECT_EQ(scene.answer().resumed, 1);
}

TEST(Feeding, AFailureThatIsNotSelectedStandsAndFailsTheRun) {
  Scene scene(sweep_over("0, 1", kQuickFailure));
  scene.feed_after(3, sweep_over("0, 1", kQuickFailure), selecting({.ids = {"2"}}));
  EXPECT_EQ(scene.launch(), RunEnd::kIncomplete);
  EXPECT_EQ(scene.starts(), "1@0 2@0");
}

TEST(Feeding, ACommandOfTheSameMomentRepeatsNothing) {
  for (const Redo redo : {Redo::kNothing, Redo::kAll}) {
    Scene scene(sweep_over("0, 1", kQuickFailure));
    scene.feed_after(3, sweep_over("0, 1", kQuickFailure), [&](LaunchOptions& options) {
      options.asked_at = os::wall_clock() - fake::seconds(4);
      options.redo = redo;
    });
    EXPECT_EQ(scene.launch(), RunEnd::kIncomplete);
    EXPECT_EQ(scene.starts(), "1@0 2@0");
  }
}

TEST(Feeding, ASelectionIsRedoneAndTheRestOfTheFirstLaunchStillRuns) {
  Scene scene(sweep_over("1, 2, 3, 4"));
  scene.options.capacity.tasks = 1;
  scene.feed_after(25, sweep_over("1, 2, 3, 4, 5"), selecting({.ids = {"2"}}, Redo::kAll));
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_EQ(scene.starts(), "1@0 2@10 3@20 2@30 4@40");
  EXPECT_EQ(scene.answer().redone, 1);
  EXPECT_THAT(scene.answer().selected, ElementsAre(2));
}

TEST(Feeding, WhatTheFirstLaunchLeftOutStaysOutUntilItIsSelected) {
  Scene scene(sweep_over("1, 2, 3"));
  scene.options.selection = Selection({.ids = {"1"}});
  scene.feed_after(3, sweep_over("1, 2, 3"), selecting({.ids = {"3"}}));
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_EQ(scene.states(), "done pending done");
}

TEST(Feeding, ARunningTaskWhoseCommandChangesFinishesAndIsStale) {
  Scene scene(sweep_over("1, 2"));
  scene.options.capacity.tasks = 1;
  scene.feed_after(3, sweep_over("1, 2", "s=20"));
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_EQ(scene.starts(), "1@0 2@10");
  EXPECT_TRUE(scene.tasks()[0].is_stale());
  EXPECT_EQ(fake::word_in(scene.site.attempts[1].order, "s"), "20");
}

TEST(Feeding, ARunningTaskIsRedoneOnlyOnceItHasEnded) {
  Scene scene(sweep_over("1"));
  scene.feed_after(3, sweep_over("1", "s=20"), selecting({}, Redo::kChanged));
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_EQ(scene.starts(), "1@0 1@10");
  EXPECT_FALSE(scene.tasks()[0].is_stale());
}

TEST(Feeding, OfTasksThatLeaveTheFileTheRunningOneFinishesAndKeepsItsRoom) {
  Scene scene(sweep_over("1, 2"));
  scene.options.capacity.tasks = 1;
  scene.feed_after(3, sweep_over("3"));
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_EQ(scene.starts(), "1@0 3@10");
  EXPECT_EQ(scene.states(), "done pending done");
  EXPECT_THAT(scene.answer().warnings.at(0).first, HasSubstr("no longer in the campaign"));
}

TEST(Feeding, OtherValuesOnTheCommandLineDoNotDropWaitingTasks) {
  Scene scene(sweep_over("1, 2"));
  scene.options.capacity.tasks = 1;
  scene.feed_after(3, sweep_over("1, 2"), [](LaunchOptions& next) { next.overrides = {"n=3"}; });
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_EQ(scene.states(), "done done");
  EXPECT_THAT(scene.answer().error.first, HasSubstr("leaves out 1 task"));
}

TEST(Feeding, ATaskThatIsBeingCancelledEndsFirst) {
  Scene scene(sweep_over("1, 2"));
  scene.cancel_after(3, {{1}});
  scene.feed_after(3.1, sweep_over("1, 2"), selecting({.ids = {"1"}}));
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_EQ(scene.starts(), "1@0 2@0 1@3");
}

TEST(Feeding, AnInterruptedRunnerTakesNothing) {
  Scene scene(sweep_over("1"));
  scene.interrupt_after(3);
  scene.feed_after(3.1, sweep_over("1, 2"));
  EXPECT_EQ(scene.launch(), RunEnd::kInterrupted);
  EXPECT_EQ(scene.states(), "cancelled");
}

TEST(Feeding, TheNextRunnerIgnoresARequestThatWasMeantForTheLast) {
  Scene scene(sweep_over("1"));
  scene.interrupt_after(3);
  scene.feed_after(3.1, sweep_over("1"), selecting({}, Redo::kAll));
  scene.launch();
  scene.launch();
  EXPECT_THAT(scene.site.attempts, SizeIs(2));
  EXPECT_EQ(scene.answer().verdict, Verdict::kFailure);
}

TEST(Feeding, JobsKeepTheirPlaceInAQueue) {
  Scene scene(sweep_over("1"));
  scene.site.is_queue = true;
  scene.options.capacity = {};
  scene.feed_after(3, sweep_over("1, 2"));
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_EQ(scene.starts(), "1@10 2@13");
}

TEST(Feeding, AFollowerGoesOnUnderASelectionThatLeavesItOut) {
  const std::string campaign = R"(
steps:
  train: {run: work s=10 writes=2}
  judge: {follow: {step: train, files: ckpt-*}, run: work s=1}
  other: {run: work s=1})";
  Scene scene(campaign);
  scene.feed_after(3, campaign, selecting({.steps = {"other"}}, Redo::kAll));
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_EQ(scene.states(), "done done done done");
}

TEST(Feeding, ASearchGoesOnToItsNewNumberOfSamples) {
  SearchScene scene(search_of(4));
  scene.options.capacity.tasks = 2;
  scene.feed_after(0.5, search_of(7));
  scene.feed_after(0.7, search_of(7), selecting({.ids = {"1"}}));
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_EQ(scene.answer().verdict, Verdict::kAccepted);
  EXPECT_THAT(scene.site.attempts, SizeIs(7));
  EXPECT_THAT(scene.tasks(), SizeIs(7));
}

TEST(Feeding, ACrashAtAnyWriteLosesNoTaskAndRepeatsNone) {
  for (int write = 1; !HasFailure(); ++write) {
    SCOPED_TRACE(write);
    Scene scene(sweep_over("1, 2"));
    scene.options.capacity.tasks = 1;
    scene.feed_after(3, sweep_over("1, 2, 3"));
    const bool has_crashed = scene.crash_at_write(write);
    scene.site.pass(fake::seconds(4));
    EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
    EXPECT_EQ(scene.states(), "done done done");
    EXPECT_THAT(scene.site.attempts, SizeIs(3));
    if (!has_crashed) break;
  }
}

}  // namespace
}  // namespace muster
