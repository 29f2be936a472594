// A search within one launch.
#include "engine/search_scene.h"

namespace muster {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;
using testing::UnorderedElementsAre;

constexpr const char* kUnit = "x: {uniform: [0, 1]}";

TEST(Search, ComesCloseToTheBestSettingWhicheverEndIsGood) {
  for (const std::string goal : {"min", "max"}) {
    SearchScene scene(
        replace_all(search_of(22, kUnit, "", goal == "min" ? "" : "prints={{ -(x - 0.3) ** 2 }}"),
                    "min", goal));
    scene.options.capacity.tasks = 1;
    EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
    const std::vector<double> tried = scene.numbers("x");
    ASSERT_THAT(tried, SizeIs(22));
    // Chance would put two of them there.
    EXPECT_GE(std::ranges::count_if(tried, [](double x) { return std::abs(x - 0.3) < 0.05; }), 6);
  }
}

TEST(Search, IsRepeatableForASeedWithOneTaskAtATime) {
  const auto tried_with = [](const std::string& seed) {
    SearchScene scene(search_of(12) + "random_seed: " + seed);
    scene.options.capacity.tasks = 1;
    scene.launch();
    return scene.given("x");
  };
  EXPECT_EQ(tried_with("1"), tried_with("1"));
  EXPECT_NE(tried_with("1"), tried_with("2"));
}

TEST(Search, DrawsATrialOnlyWhenThereIsRoomForIt) {
  SearchScene scene(search_of(6) + "cpus: 2");
  size_t stored = 0;
  scene.site.after(fake::seconds(5), [&] { stored = scene.tasks().size(); });
  scene.launch();
  EXPECT_EQ(stored, 2);
  EXPECT_EQ(scene.starts(), "1@0 2@0 3@10 4@10 5@20 6@20");
  EXPECT_THAT(scene.given("trial"), ElementsAre("0", "1", "2", "3", "4", "5"));
}

TEST(Search, FillsTheSharesOfItsCards) {
  SearchScene scene(search_of(6) + "gpus: 1/3");
  scene.site.gpus.cards = {{.id = "a", .label = "0"}};
  size_t stored = 0;
  scene.site.after(fake::seconds(5), [&] { stored = scene.tasks().size(); });
  scene.launch();
  EXPECT_EQ(stored, 3);
  EXPECT_EQ(scene.most_at_once(), 3);
}

TEST(Search, GivesAQueueOnlySoManyTrialsAtATime) {
  const auto most_with = [](const char* settings, std::optional<int> jobs, bool is_detached) {
    SearchScene scene(search_of(12, kUnit, settings));
    scene.site.is_queue = true;
    scene.options.capacity = {.tasks = jobs};
    scene.options.places.submits_ahead = is_detached;
    EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
    return scene.most_at_once();
  };
  EXPECT_EQ(most_with("", std::nullopt, false), 8);
  EXPECT_EQ(most_with("parallel: 3", std::nullopt, false), 3);
  EXPECT_EQ(most_with("", 10, false), 10);
  EXPECT_EQ(most_with("", 2, true), 2);
}

TEST(Search, EndsWhenASmallSpaceIsUsedUp) {
  SearchScene scene(search_of(50, "x: {int_uniform: [1, 3]}, y: {choice: [a, b], when: x > 1}", "",
                              "both={{x}}{{y}} prints={{x}}"));
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_THAT(scene.given("both"), UnorderedElementsAre("1null", "2a", "2b", "3a", "3b"));
  EXPECT_THAT(scene.standing(), HasSubstr("5 trials; no other setting is left; best loss 1 in"));
}

TEST(Search, ChoosesOnlyWhatWhereLetsThroughAndStillHasAllItsTrials) {
  SearchScene scene(search_of(12) + "where: x > 0.9");
  scene.launch();
  EXPECT_THAT(scene.numbers("x"), AllOf(SizeIs(12), Each(testing::Gt(0.9))));
}

TEST(Search, TriesItsStartsFirstAsTheyWereTyped) {
  SearchScene scene(search_of(4, "x: {uniform: [0, 1]}, y: {choice: [a, b]}",
                              "start: [{x: 5e-1, y: b}, {x: 0.250}]", "y={{y}} prints={{x}}"));
  scene.launch();
  EXPECT_THAT(scene.given("x"), ElementsAre("5e-1", "0.250", testing::_, testing::_));
  EXPECT_EQ(scene.given("y").front(), "b");
}

TEST(Search, DrawsNoMoreOnceItsTargetIsReachedAndLetsRunningTrialsEnd) {
  SearchScene scene(search_of(50, kUnit, "target: 0.001, start: [{x: 1}, {x: 0.31}, {x: 0}]") +
                    "cpus: 2");
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_EQ(scene.states(), "done done done");
  EXPECT_THAT(scene.standing(), HasSubstr("the target is reached; best loss 0.0001 in trial 1"));
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_THAT(scene.site.attempts, SizeIs(3));
}

TEST(Search, TakesBackTheTrialsThatWaitInAQueueAtItsTarget) {
  SearchScene scene(search_of(50, kUnit, "target: 0.001, parallel: 2, start: [{x: 1}, {x: 0.3}]"));
  scene.site.is_queue = true;
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_THAT(scene.given("x"), ElementsAre("1", "0.3"));
  EXPECT_THAT(scene.standing(), HasSubstr("search: 2 trials;"));
}

TEST(Search, GoesByTheMeanOverSeedsAndRepeats) {
  SearchScene scene(search_of(2, "x: {choice: [1, 2]}, seed: [0, 1]", "",
                              "prints={{ 10 * seed + repeat if x == 1 else 4 + repeat }}") +
                    "repeats: 2");
  scene.launch();
  EXPECT_THAT(scene.site.attempts, SizeIs(8));
  EXPECT_THAT(scene.standing(), AllOf(HasSubstr("loss 4.5 (mean of 4)"), HasSubstr("x=2")));
}

TEST(Search, NeverCallsATrialBestThatOnlySomeSeedsHaveFinished) {
  SearchScene scene(search_of(2, "x: {choice: [1, 2]}, seed: [0, 1]", "",
                              "prints={{x}} fails={{ seed if x == 1 else 0 }}"));
  EXPECT_EQ(scene.launch(), RunEnd::kIncomplete);
  EXPECT_THAT(scene.standing(), HasSubstr("2 trials, 1 failed; best loss 2 (mean of 2)"));
}

TEST(Search, HasOneOfItsOwnForEachValueOfAnyOtherList) {
  const char* params = "x: {uniform: [0, 1]}, aim: [0.2, 0.8]";
  const char* script = "x{{ int(10 * aim) }}={{x}} prints={{ abs(x - aim) }}";
  SearchScene scene(search_of(16, params, "", script));
  scene.options.capacity.tasks = 1;
  scene.launch();
  EXPECT_THAT(scene.numbers("x2"), AllOf(SizeIs(16), Contains(DoubleNear(0.2, 0.02))));
  EXPECT_THAT(scene.numbers("x8"), AllOf(SizeIs(16), Contains(DoubleNear(0.8, 0.02))));
  EXPECT_EQ(scene.distinct("trial"), 32);
  EXPECT_THAT(scene.standing(), AllOf(HasSubstr("for aim=0.2: 16"), HasSubstr("for aim=0.8: 16")));
}

TEST(Search, TakesTheMeanOverTheListsThatItsSeedsName) {
  SearchScene scene(
      search_of(3, "x: {uniform: [0, 1]}, town: [a, b]", "seeds: town", "t={{town}} prints=1"));
  scene.launch();
  EXPECT_THAT(scene.standing(), HasSubstr("search: 3 trials; best loss 1 (mean of 2)"));
}

TEST(Search, StopsIfItsFirstTrialsEndWithoutTheMetric) {
  for (const auto& [script, trials] : {std::pair{"quietly=1", 3}, {"fails=1", 8}}) {
    SearchScene scene(search_of(50, kUnit, "", script));
    scene.options.capacity.tasks = 1;
    EXPECT_EQ(scene.launch(), RunEnd::kIncomplete);
    EXPECT_THAT(scene.site.attempts, SizeIs(trials));
    EXPECT_THAT(scene.messages,
                HasSubstr(fmt::format("the search has stopped: {} trials", trials)));
  }
}

TEST(Search, GoesOnPastTrialsThatDiverge) {
  SearchScene scene(search_of(14, kUnit, "", "prints={{ 'nan' if muster.trial < 10 else x }}"));
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_THAT(scene.standing(), HasSubstr("14 trials, 10 diverged; best loss 0."));
}

TEST(Search, DoesNotCallATrialBestThatHalvingHasCutShort) {
  // Two are behind after one value, and would have ended far ahead.
  SearchScene scene(search_of(3, "x: {choice: [1, 2, 3]}", "",
                              "prints={{ ['9,0,0,0', '1,5,5,5', '8,0,0,0'][x - 1] }}") +
                    "stop: {metric: loss, goal: min, halving: {first: 1, factor: 3}}");
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_THAT(scene.standing(), HasSubstr("3 trials, 2 cut short; best loss 5 in"));
}

TEST(Search, HalvingLeavesEachSearchABestTrialWithAllOfItsSeeds) {
  SearchScene scene(
      search_of(
          12, "x: {uniform: [0, 1]}, seed: [0, 1, 2], shift: [0, 30]", "parallel: 2",
          "prints={{ ','.join([str(shift + (x * 97 * (seed + i)) % 1) for i in range(1, 11)]) }}") +
      "stop: {metric: loss, goal: min, halving: {first: 1, factor: 3}}");
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  const std::string standing = scene.standing();
  EXPECT_THAT(split(standing, '\n'), testing::Each(HasSubstr("cut short; best loss")));
  EXPECT_THAT(standing, HasSubstr("best loss 30."));
}

TEST(Search, HalvingDoesNotStartTheOtherSeedsOfATrialThatItHasCut) {
  const auto cut_by = [](const std::string& value) {
    return search_of(2, "x: {choice: [1, 2]}, seed: [0, 1, 2]", "start: [{x: 1}]",
                     fmt::format("prints={0},{0},{0}", value)) +
           "max_parallel: 1\nstop: {metric: loss, goal: min, halving: {first: 1}}";
  };
  SearchScene scene(cut_by("{{x}}"));
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_THAT(scene.given("x"), ElementsAre("1", "1", "1", "2"));
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_EQ(scene.states(), "done done done stopped skipped skipped");
  EXPECT_THAT(scene.standing(), HasSubstr("2 trials, 1 cut short"));

  scene.write(cut_by("{{-x}}"));
  scene.options.redo = Redo::kChanged;
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_THAT(scene.standing(), HasSubstr("best loss -2 (mean of 3)"));
}

TEST(Search, StopsAtMaxFailures) {
  SearchScene scene(search_of(50, kUnit, "", "fails=1") + "max_failures: 2\ncpus: 4");
  EXPECT_EQ(scene.launch(), RunEnd::kIncomplete);
  EXPECT_EQ(scene.states(), "failed failed");
}

TEST(Search, EndsWithAMessageIfALateTrialCannotBeMade) {
  SearchScene scene(search_of(200, "x: {int_uniform: [1, 200]}", "method: grid, target: -1") +
                    "priority: '{{ 1 // (x - 5) }}'");
  EXPECT_EQ(scene.launch(), RunEnd::kIncomplete);
  EXPECT_THAT(scene.given("x"), ElementsAre("1", "2", "3", "4"));
  EXPECT_THAT(scene.messages, HasSubstr("the search cannot make its next trial"));
}

TEST(Search, AGridKeepsTheOrderOfItsChoicesAndIsDrawnAtOnce) {
  SearchScene scene(search_of(5, "x: {choice: [3, 1, 2]}, y: {choice: [b, a]}", "method: grid",
                              "both={{x}}{{y}} prints=1"));
  scene.site.is_queue = true;
  scene.options.capacity = {};
  scene.launch();
  EXPECT_THAT(scene.given("both"), ElementsAre("3b", "3a", "1b", "1a", "2b"));
  EXPECT_THAT(scene.messages, Not(HasSubstr("searching")));
}

}  // namespace
}  // namespace muster
