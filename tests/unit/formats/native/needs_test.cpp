// Which tasks a task waits for, and what its command learns of them.
#include "formats/native/campaign_folder.h"

namespace muster::native {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using testing::ThrowsMessage;
using testing::UnorderedElementsAre;

using Needs = CampaignFolder;

TEST_F(Needs, ATaskWaitsOnlyForThoseThatAgreeWithIt) {
  const Reading reading = read(R"(
    params: {n: [1, 2]}
    steps:
      first: {run: "echo {{n}}"}
      second: {needs: first, run: "true"}
  )");
  EXPECT_THAT(reading.needs_of("first n=1"), IsEmpty());
  EXPECT_THAT(reading.needs_of("second n=1"), ElementsAre("first n=1"));
  EXPECT_THAT(reading.needs_of("second n=2"), ElementsAre("first n=2"));
}

TEST_F(Needs, AStepComesAfterWhatItNeedsWhateverTheOrderInTheFile) {
  const Reading reading = read(R"(
    steps:
      last: {needs: [a, b], run: "true"}
      a: {needs: b, run: "true"}
      b: {run: "true"}
  )");
  EXPECT_THAT(reading.steps(), ElementsAre("b", "a", "last"));
  EXPECT_THAT(reading.needs_of("last"), UnorderedElementsAre("a", "b"));
}

TEST_F(Needs, TasksThatWaitForTheSameOthersShareOneGate) {
  const Reading reading = read(R"(
    steps:
      make: {params: {part: {range: 30}}, run: "echo {{part}}"}
      use: {params: {n: {range: 20}}, needs: make, run: "echo {{n}}"}
  )");
  EXPECT_THAT(reading.needs_of("use n=19"), SizeIs(30));
  EXPECT_EQ(reading.campaign().gates.size(), 1U);
}

TEST_F(Needs, AFanInGetsListsOfTheTasksThatAgreeWithIt) {
  const Reading reading = read(R"(
    params: {model: [a, b], seed: [3, 4]}
    steps:
      train: {run: "true"}
      gather: {over: [model], needs: train, run: [echo, "{{train.seed}}", "{{train.dir}}"]}
  )");
  EXPECT_THAT(reading.resolve("gather model=b").argv,
              ElementsAre("echo", "3", "4", "/run-folder/3", "/run-folder/4"));
}

TEST_F(Needs, AFanInOverOneTaskIsStillAList) {
  const Reading reading = read(R"(
    params: {seed: [7]}
    steps:
      train: {run: "true"}
      gather: {over: [], needs: train, run: [echo, "{{len(train.dir)}}"]}
  )");
  EXPECT_THAT(reading.resolve("gather").argv, ElementsAre("echo", "1"));
}

constexpr const char* kUseOfAMetric = R"(
  steps:
    a: {run: "true", metrics: {loss: 'loss=(\S+)'}}
    b: {needs: a, run: [echo, "{{a.loss}}"]}
)";

TEST_F(Needs, AMetricStandsInBracesUntilTheTaskStarts) {
  const Reading reading = read(kUseOfAMetric);
  EXPECT_EQ(reading.arguments().at(1), "{{a.loss}}");
  EXPECT_THAT(reading.resolve("b", {{"a: loss", 0.25}}).argv, ElementsAre("echo", "0.25"));
}

TEST_F(Needs, AMetricThatWasNeverReportedLeavesNoCommand) {
  const Reading reading = read(kUseOfAMetric);
  EXPECT_THAT([&] { reading.resolve("b"); },
              ThrowsMessage<Error>(HasSubstr("did not report the metric 'loss'")));
}

TEST_F(Needs, APickHandsOnTheBestTask) {
  const std::string text = R"(
    params: {n: [1, 2, 3]}
    steps:
      train: {run: "echo {{n}}", metrics: {loss: (.)}}
      test: {over: [], needs: train, pick: {metric: loss, goal: GOAL}, run: [echo, "{{train.n}}"]}
  )";
  const auto picked = [&](const char* goal) {
    return read(replace_all(text, "GOAL", goal))
        .resolve("test", {{"train n=1: loss", 5}, {"train n=2: loss", 1}, {"train n=3: loss", 3}})
        .argv;
  };
  EXPECT_THAT(picked("min"), ElementsAre("echo", "2"));
  EXPECT_THAT(picked("max"), ElementsAre("echo", "1"));
}

}  // namespace
}  // namespace muster::native
