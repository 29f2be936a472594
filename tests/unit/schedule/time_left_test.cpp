#include "schedule/forecast/time_left.h"

#include <gtest/gtest.h>

#include "schedule/scene.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

class TimeLeft : public testing::Test, protected Scene {
 protected:
  TaskIndex add(int epochs, StepIndex step = 0) {
    const TaskIndex task = add_task(cpus(1), 0, step);
    set_params(task, {"epochs", std::to_string(epochs), "seed", std::to_string(task)});
    return task;
  }
  void finish(TaskIndex task, Duration time) {
    campaign.tasks[task].progress.state = State::kDone;
    forecast().note_time(task, time);
  }
  std::optional<Duration> left(const WorkInHand& work) {
    forecast().revise();
    return time_left(campaign, forecast(), work);
  }
  double seconds_left(const WorkInHand& work) { return to_seconds(left(work).value()); }
};

TEST_F(TimeLeft, IsUnknownUntilATaskHasFinished) {
  EXPECT_EQ(left({.running = {{add(1), 10s}}, .parallelism = 1}), std::nullopt);
}

TEST_F(TimeLeft, GoesByTheParametersOfWhatIsLeft) {
  for (const int epochs : {10, 10, 20, 20}) finish(add(epochs), epochs * 1s);
  for (int i = 0; i < 4; ++i) add(80);
  EXPECT_NEAR(seconds_left({.parallelism = 2}), 160, 1);
}

TEST_F(TimeLeft, IsAtLeastThatOfTheLongestTaskWhichIsNeverAboutToEnd) {
  finish(add(1), 100s);
  const TaskIndex last = add(1);
  EXPECT_NEAR(seconds_left({.running = {{last, 10s}}, .parallelism = 8}), 90, 1);
  EXPECT_NEAR(seconds_left({.running = {{last, 500s}}, .parallelism = 8}), 50, 1);
}

TEST_F(TimeLeft, TakesAnUnknownStepForTheOthersAndCountsTrialsToCome) {
  finish(add(1), 100s);
  add(1, 1);
  EXPECT_NEAR(seconds_left({.tasks_to_come = {3, 0}, .parallelism = 1}), 400, 1);
}

TEST_F(TimeLeft, OfVeryManyTasksDoesNotFallInWithTheirPeriod) {
  for (const int epochs : {10, 10, 30, 30}) finish(add(epochs), epochs * 1s);
  for (int i = 0; i < 7000; ++i) add(i % 2 == 0 ? 10 : 30);
  EXPECT_NEAR(seconds_left({.parallelism = 1}), 7000 * 20, 7000);
}

}  // namespace
}  // namespace muster
