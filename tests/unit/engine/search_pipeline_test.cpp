// A search through several steps, and picks among settings.
#include "engine/search_scene.h"

namespace muster {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;
using testing::UnorderedElementsAre;

// The best single task is that of x=1, and the best means are those of x=2 and x=3.
constexpr const char* kTrainWithSeeds = R"(
  seed: [0, 1]
steps:
  train:
    run: work s=10 x={{x}} prints={{ 20 * seed if x == 1 else x + 1 - seed }}
    metrics: {loss: 'loss (.+)'}
)";
constexpr const char* kSearchOfFour =
    "samples: 4\nsearch: {metric: loss, goal: min}\nparams:\n  x: {int_uniform: [1, 4]}";
constexpr const char* kConfirmTwo = R"(
  confirm:
    needs: train
    over: []
    params: {seed: [7, 8]}
    pick: {metric: loss, goal: min, top: 2}
    run: work told={{muster.rank}}/{{train.x}}/{{seed}}/{{train.loss}}/{{train.seed}}
)";

TEST(SearchPipeline, TopRunsTheBestSettingsByTheirMeansAgainOnFreshSeeds) {
  for (const std::string head : {kSearchOfFour, "params:\n  x: [1, 2, 3, 4]"}) {
    SearchScene scene(head + kTrainWithSeeds + kConfirmTwo);
    EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
    EXPECT_THAT(scene.given("told"),
                UnorderedElementsAre("1/2/7/2.5/1", "1/2/8/2.5/1", "2/3/7/3.5/1", "2/3/8/3.5/1"));
    EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
    EXPECT_THAT(scene.site.attempts, SizeIs(12));
  }
}

TEST(SearchPipeline, APickWithoutTopGoesByMeansOnlyInASearch) {
  const auto picked_with = [](const std::string& head) {
    SearchScene scene(head + kTrainWithSeeds +
                      "  test: {needs: train, over: [], pick: {metric: loss, goal: min}, run: "
                      "'work told={{train.x}}'}");
    scene.launch();
    return scene.given("told");
  };
  EXPECT_THAT(picked_with(kSearchOfFour), ElementsAre("2"));
  EXPECT_THAT(picked_with("params:\n  x: [1, 2, 3, 4]"), ElementsAre("1"));
}

TEST(SearchPipeline, TopAmongSeedsAloneRanksTasksAndSkipsRanksThatAreLeftOver) {
  SearchScene scene(std::string("params:\n  x: [1]") + kTrainWithSeeds +
                    "  test: {needs: train, over: [x], pick: {metric: loss, goal: max, top: 3}, "
                    "run: 'work told={{muster.rank}}/{{train.seed}}'}");
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_THAT(scene.given("told"), ElementsAre("1/1", "2/0"));
  EXPECT_EQ(scene.states(), "done done done done skipped");
}

TEST(SearchPipeline, FlagsOfAStepThatPicksASettingHaveThatSetting) {
  SearchScene scene(kSearchOfFour +
                    ("\n  epochs: 3\n  twice: '{{ 2 * x }}'" + std::string(kTrainWithSeeds)) +
                    replace_all(kConfirmTwo, "work told", "work {{muster.overrides}} told"));
  scene.launch();
  EXPECT_THAT(scene.site.attempts.at(8).order.command.argv.back(),
              HasSubstr("work 'x=2' 'epochs=3' 'twice=4' 'seed=7' told"));
  EXPECT_EQ(label_of("", RunView(scene.folder()).task(1)->picked), " x=2");
}

TEST(SearchPipeline, WhatNeedsAllTrialsWaitsForTheSearchAndRunsAgainWhenItGoesOn) {
  const auto campaign = [](int samples) {
    return fmt::format("samples: {}\n", samples) + R"(
search: {metric: loss, goal: min}
params: {x: {uniform: [0, 1]}}
cpus: 4
steps:
  train: {run: 'work s=10 prints={{x}} fails={{ int(muster.trial == 1) }}', metrics: {loss: 'loss (.+)'}}
  score: {needs: train, run: work}
  table: {needs: {score: ended}, over: [], run: 'work count={{ len(score.dir) }}'})";
  };
  SearchScene scene(campaign(3));
  std::string reason;
  scene.note_reason_after(15, 1, reason);
  scene.launch();
  EXPECT_EQ(reason, "waiting for the search to end");
  scene.launch();
  scene.write(campaign(5));
  scene.launch();
  EXPECT_THAT(scene.given("count"), ElementsAre("3", "5"));
}

TEST(SearchPipeline, APickIsNotRedoneWhileTheTargetStandsOrTheSpaceIsUsedUp) {
  for (const char* search : {"goal: min", "goal: min, target: 3"}) {
    const std::string head = replace_all(replace_all(kSearchOfFour, "samples: 4", "samples: 9"),
                                         "goal: min}", std::string(search) + "}");
    SearchScene scene(head + kTrainWithSeeds + replace_all(kConfirmTwo, "top: 2", "top: 1"));
    scene.launch();
    scene.launch();
    EXPECT_THAT(scene.given("told"), SizeIs(2)) << search;
  }
}

TEST(SearchPipeline, APickPassesOverStaleTrialsAndIsThenCurrent) {
  const auto campaign = [](int samples, int loss) {
    return fmt::format(R"(samples: {}
search: {{metric: loss, goal: min}}
params: {{x: {{uniform: [0, 1]}}}}
steps:
  train: {{run: work s=10 prints={}, metrics: {{loss: 'loss (.+)'}}}}
  test: {{needs: train, over: [], pick: {{metric: loss, goal: min}}, run: 'work told={{{{train.muster.trial}}}}'}})",
                       samples, loss);
  };
  SearchScene scene(campaign(2, 0));
  scene.launch();
  scene.write(campaign(3, 7));
  scene.launch();
  EXPECT_THAT(scene.given("told"), ElementsAre("0", "2"));
  EXPECT_FALSE(scene.tasks().front().is_stale());
}

TEST(SearchPipeline, TheMetricMayBeALaterStepsWhoseOwnListsAreAveraged) {
  SearchScene scene(R"(
samples: 3
search: {metric: score.loss, goal: min}
params: {x: {choice: [1, 2, 3]}}
steps:
  data: {over: [], run: work s=5}
  train: {needs: data, run: 'work s=10 x={{x}}'}
  score:
    needs: train
    params: {town: [10, 20]}
    run: work s=2 prints={{ x + town }}
    metrics: {loss: 'loss (.+)'})");
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_THAT(scene.site.attempts, SizeIs(10));
  EXPECT_THAT(scene.standing(),
              AllOf(HasSubstr("search: 3 trials; best loss 16 (mean of 2)"), HasSubstr("x=1")));
}

TEST(SearchPipeline, TheMetricMayBeAFollowersWhoseBestCheckpointCounts) {
  SearchScene scene(R"(
samples: 3
search: {metric: judge.loss, goal: min}
steps:
  train:
    params: {x: {choice: [1, 2, 3]}, seed: [0, 1]}
    run: work s=10 x={{x}} seed={{seed}} writes=3
  judge:
    follow: {step: train, files: ckpt-*}
    run: work s=2 prints={{ x + seed if file.endswith('2') else 10 - x }}
    metrics: {loss: 'loss (.+)'}
  test:
    needs: judge
    pick: {metric: loss, goal: min, top: 2}
    run: work told={{judge.x}}/{{judge.seed}}/{{ judge.file[-1] }})");
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_THAT(scene.standing(), AllOf(HasSubstr("best loss 1.5 (mean of 2)"), HasSubstr("x=1")));
  EXPECT_THAT(scene.given("told"), ElementsAre("1/0/2", "2/0/2"));
  const size_t attempts = scene.site.attempts.size();
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_THAT(scene.site.attempts, SizeIs(attempts));
}

TEST(SearchPipeline, TrialsShareTheTasksOfAStepThatHasOnlySomeOfTheirParameters) {
  SearchScene scene(R"(
samples: 10
search: {metric: loss, goal: min}
params: {vocab: {choice: [a, b]}, x: {uniform: [0, 1]}}
steps:
  tokenise: {over: [vocab], run: 'work s=3 vocab={{vocab}}'}
  train: {needs: tokenise, run: 'work s=10 prints={{x}}', metrics: {loss: 'loss (.+)'}}
  table: {needs: train, over: [vocab], run: 'work count={{ len(train.x) }}'})");
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_THAT(scene.given("vocab"), UnorderedElementsAre("a", "b"));
  const std::vector<double> counts = scene.numbers("count");
  ASSERT_THAT(counts, SizeIs(2));
  EXPECT_EQ(counts[0] + counts[1], 10);
}

TEST(SearchPipeline, NoTrialsAreSpentWhileWhatAllOfThemNeedHasFailed) {
  SearchScene scene(R"(
samples: 20
search: {metric: loss, goal: min}
params: {x: {uniform: [0, 1]}}
steps:
  data: {over: [], run: work s=5 fails=1}
  train: {needs: data, run: 'work s=10 prints={{x}}', metrics: {loss: 'loss (.+)'}})");
  EXPECT_EQ(scene.launch(), RunEnd::kIncomplete);
  EXPECT_EQ(scene.states(), "failed skipped");
  EXPECT_EQ(scene.launch(), RunEnd::kSucceeded);
  EXPECT_THAT(scene.tasks(), SizeIs(21));
}

}  // namespace
}  // namespace muster
