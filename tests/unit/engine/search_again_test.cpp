// A search from one launch to the next.
#include "engine/search_scene.h"

namespace muster {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

constexpr const char* kFromZeroToOne = "x: {uniform: [0, 1]}";

std::string grid_of(std::string_view values) {
  return fmt::format(
      "params: {{x: [{}]}}\nmetrics: {{loss: 'loss (.+)'}}\nrun: work s=10 x={{{{x}}}} "
      "prints={{{{x}}}}\n",
      values);
}

std::string as_search(const std::string& grid, int samples) {
  return fmt::format("samples: {}\nsearch: {{metric: loss, goal: min}}\nparams: {{{}}}{}", samples,
                     kFromZeroToOne, grid.substr(grid.find('\n')));
}

TEST(SearchAgain, ACrashAtAnyWriteLosesNoTrialAndRepeatsNone) {
  const std::string campaign =
      search_of(3, "x: {uniform: [0, 1]}, seed: [0, 1]", "", "both={{x}}/{{seed}} prints={{x}}");
  std::vector<std::string> undisturbed;
  for (int write = INT32_MAX; write > 0; write = write == INT32_MAX ? 1 : write + 1) {
    SearchScene scene(campaign);
    scene.options.capacity.tasks = 1;
    const bool has_crashed = scene.crash_at_write(write);
    ASSERT_EQ(scene.launch(), RunEnd::kSucceeded) << write;
    if (undisturbed.empty()) undisturbed = scene.given("both");
    ASSERT_EQ(scene.given("both"), undisturbed) << write;
    ASSERT_THAT(scene.tasks(), SizeIs(6)) << write;
    if (!has_crashed && write < INT32_MAX) break;
  }
  EXPECT_THAT(undisturbed, SizeIs(6));
}

TEST(SearchAgain, RaisingSamplesGoesOnAsIfThereHadBeenNoBreak) {
  const auto tried_after = [](std::initializer_list<int> budgets) {
    SearchScene scene("");
    scene.options.capacity.tasks = 1;
    for (const int samples : budgets) {
      scene.write(search_of(samples));
      EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
    }
    return scene.given("x");
  };
  EXPECT_EQ(tried_after({3, 11, 2, 14}), tried_after({14}));
}

TEST(SearchAgain, AnInterruptedTrialResumesWithItsSetting) {
  SearchScene scene(search_of(2) + "cpus: 4");
  scene.interrupt_after(3);
  EXPECT_EQ(scene.launch(), RunEnd::kInterrupted);
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_THAT(scene.given("trial"), ElementsAre("0", "0", "1"));
  EXPECT_EQ(scene.distinct("x"), 2);
}

TEST(SearchAgain, ANarrowedRangeKeepsTheEarlierTrialsAndHoldsForTheNewOnes) {
  SearchScene scene(search_of(5));
  scene.launch();
  scene.site.attempts.clear();
  scene.write(search_of(9, "x: {log_uniform: [2, 3]}"));
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_THAT(scene.numbers("x"), AllOf(SizeIs(4), Each(testing::Ge(2))));
  EXPECT_EQ(scene.count_tasks(&TaskRecord::removed), 0);
  EXPECT_THAT(scene.standing(), HasSubstr("9 trials"));
}

TEST(SearchAgain, AnAddedChoiceIsTriedAndARemovedOneStaysInTheResults) {
  const char* script = "prints={{ len(x) }}";
  SearchScene scene(search_of(9, "x: {choice: [a, bb]}", "", script));
  scene.launch();
  scene.write(search_of(9, "x: {choice: [ccc, bb]}", "", script));
  scene.launch();
  EXPECT_THAT(scene.given("x"), testing::UnorderedElementsAre("a", "bb", "ccc"));
  EXPECT_THAT(scene.standing(), AllOf(HasSubstr("3 trials; no other"), HasSubstr("x=a")));
}

TEST(SearchAgain, AGridThatBecomesASearchKeepsWhatHasRunAndDropsTheRest) {
  const std::string grid = grid_of("1e-1, 0.5, 0.7, 0.9") + "cpus: 4";
  SearchScene scene(grid);
  scene.interrupt_after(13);
  scene.launch();
  scene.write(as_search(grid, 4));
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  const auto is_new = testing::Not(testing::AnyOf("0.7", "0.9"));
  EXPECT_THAT(scene.given("x"), ElementsAre("1e-1", "0.5", "0.5", is_new, is_new));
  EXPECT_EQ(scene.tasks().front().params.find(kTrialParam)->text, "0");
  EXPECT_FALSE(scene.tasks().front().is_stale());
}

TEST(SearchAgain, ASettingOfTheGridIsNotRunAgainInAnotherSpelling) {
  const std::string grid = grid_of("0.50, 1.0");
  SearchScene scene(grid);
  scene.launch();
  scene.write(replace_all(as_search(grid, 9), "[0, 1]", "[0, 1], step: 0.5"));
  scene.launch();
  EXPECT_THAT(scene.given("x"), ElementsAre("0.50", "1.0", "0"));
}

TEST(SearchAgain, AParameterThatJoinsTheSearchKeepsTheEarlierTrialsWithWas) {
  const char* script = "prints={{ x if y is not None else 0 }}";
  SearchScene scene(search_of(3, kFromZeroToOne, "", "prints={{x}}"));
  scene.launch();
  scene.write(search_of(5, "x: {uniform: [0, 1]}, y: {uniform: [0, 1], was: 0}", "", script));
  scene.launch();
  EXPECT_THAT(scene.site.attempts, SizeIs(5));
  EXPECT_EQ(scene.count_tasks(&TaskRecord::removed), 0);
}

TEST(SearchAgain, AnotherConstantStartsAnotherSearchWithNumbersOfItsOwn) {
  SearchScene scene(search_of(2, "x: {uniform: [0, 1]}, epochs: 1"));
  scene.launch();
  scene.write(search_of(2, "x: {uniform: [0, 1]}, epochs: 2"));
  scene.launch();
  EXPECT_THAT(scene.given("trial"), ElementsAre("0", "1", "2", "3"));
  scene.write(search_of(2, "x: {uniform: [0, 1]}, epochs: 1"));
  scene.launch();
  EXPECT_THAT(scene.site.attempts, SizeIs(4));
  EXPECT_EQ(scene.count_tasks(&TaskRecord::removed), 2);
}

TEST(SearchAgain, AnAddedSeedRunsForEachEarlierTrial) {
  const char* script = "seed={{seed}} prints={{x}}";
  SearchScene scene(search_of(2, "x: {uniform: [0, 1]}, seed: [0]", "", script));
  scene.launch();
  scene.write(search_of(2, "x: {uniform: [0, 1]}, seed: [0, 1]", "", script));
  scene.launch();
  EXPECT_THAT(scene.given("seed"), ElementsAre("0", "0", "1", "1"));
  EXPECT_EQ(scene.distinct("x"), 2);
}

TEST(SearchAgain, StaleTrialsAreNeverTheBestAndReachNoTarget) {
  SearchScene scene(search_of(2, kFromZeroToOne, "", "prints=0"));
  scene.launch();
  scene.write(search_of(4, kFromZeroToOne, "target: 0.5", "prints=7"));
  scene.launch();
  EXPECT_THAT(scene.standing(), HasSubstr("4 trials, 2 stale; best loss 7 in trial 2"));
}

TEST(SearchAgain, ASettingThatFailedIsTriedAgainOnlyAfterAChangeOrOnRequest) {
  const char* params = "x: {choice: [1, 2]}";
  SearchScene scene(search_of(2, params, "", "prints=1 fails={{ 99 * (x - 1) }}"));
  const auto runs_of_two = [&] {
    scene.launch();
    return std::ranges::count(scene.given("x"), "2");
  };
  EXPECT_EQ(runs_of_two(), 1);
  EXPECT_EQ(runs_of_two(), 1);
  scene.options.selection = Selection({.states = {"failed"}});
  EXPECT_EQ(runs_of_two(), 2);
  scene.options.selection = {};
  scene.write(search_of(2, params, "", "prints=1 fails={{ 98 * (x - 1) }}"));
  EXPECT_EQ(runs_of_two(), 3);
  scene.write(search_of(2, "x: {choice: [1]}", "", "prints=1 fails=0"));
  EXPECT_EQ(runs_of_two(), 3);
}

TEST(SearchAgain, GoesOnOnceWhatMadeAllTrialsFailIsMended) {
  SearchScene scene(search_of(10, kFromZeroToOne, "parallel: 1",
                              "prints={{x}} fails={{ int(muster.trial < 8) }}"));
  EXPECT_EQ(scene.launch(), RunEnd::kIncomplete);
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_EQ(scene.distinct("x"), 10);
}

TEST(SearchAgain, GoesOnOnceWhatMadeOneSeedOfEachTrialFailIsMended) {
  SearchScene scene(search_of(10, "x: {uniform: [0, 1]}, seed: [0, 1]", "parallel: 1",
                              "prints={{x}} fails={{ seed * int(muster.trial < 8) }}"));
  EXPECT_EQ(scene.launch(), RunEnd::kIncomplete);
  EXPECT_EQ(scene.distinct("x"), 8);
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_EQ(scene.distinct("x"), 10);
}

TEST(SearchAgain, AnEditedMapIsNotTakenForItsFormerSelf) {
  const auto with = [](int w) {
    return search_of(9, fmt::format("x: {{choice: [{{name: a, w: {}}}, {{name: b, w: 2}}]}}", w),
                     "", "prints={{x.w}}");
  };
  SearchScene scene(with(1));
  scene.launch();
  scene.write(with(5));
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_EQ(scene.site.attempts.size(), 3);
  EXPECT_THAT(scene.standing(), testing::EndsWith("x=b"));
}

TEST(SearchAgain, GoesOnOnceThePatternIsCorrectedAndRepeatsNothing) {
  SearchScene scene(replace_all(search_of(5), "'loss (", "'lost (") + "cpus: 4");
  EXPECT_EQ(scene.launch(), RunEnd::kIncomplete);
  scene.write(search_of(5) + "cpus: 4");
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_THAT(scene.given("trial"), ElementsAre("0", "1", "2", "3", "4"));
}

TEST(SearchAgain, HalvingRemembersTheTrialsOfEarlierLaunches) {
  const auto campaign = [](int samples) {
    return search_of(samples, kFromZeroToOne, "",
                     "prints={{ ','.join([str(muster.trial)] * 4) }}") +
           "stop: {metric: loss, goal: min, halving: {first: 1, factor: 3}}";
  };
  SearchScene scene(campaign(1));
  scene.launch();
  scene.write(campaign(2));
  scene.launch();
  EXPECT_EQ(scene.states(), "done stopped");
}

TEST(SearchAgain, ALaunchForSomeTasksDrawsNoTrial) {
  SearchScene scene(search_of(2));
  scene.launch();
  scene.write(search_of(4));
  scene.options.selection = Selection({.ids = {"1"}});
  scene.options.redo = Redo::kAll;
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_THAT(scene.given("trial"), ElementsAre("0", "1", "0"));
  EXPECT_THAT(scene.standing(), HasSubstr("2 of 4 trials"));
}

}  // namespace
}  // namespace muster
