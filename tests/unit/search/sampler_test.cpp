#include "search/sampler.h"

#include <algorithm>
#include <future>
#include <set>

#include <gmock/gmock.h>

#include "search/random.h"
#include "search/spaces.h"

namespace muster::search {
namespace {

using testing::AllOf;
using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::Ge;
using testing::Le;
using testing::Optional;
using testing::SizeIs;

double bowl(const Setting& x) { return square(x[0] - 0.7) + square(x[1] - 0.2); }
double first_value(const Setting& x) { return x[0]; }

double least_loss(const Trials& trials) {
  double least = std::numeric_limits<double>::infinity();
  for (const Trial& trial : trials) least = std::fmin(least, trial.loss);
  return least;
}

double share_with(const Trials& trials, const std::function<bool(const Setting&)>& property) {
  return static_cast<double>(std::ranges::count_if(trials, property, &Trial::setting)) /
         static_cast<double>(trials.size());
}

// With -1 for NaN, so that they can be compared.
std::set<Setting> distinct_settings(const Trials& trials) {
  std::set<Setting> settings;
  for (Trial trial : trials) {
    std::ranges::replace_if(
        trial.setting, [](double value) { return std::isnan(value); }, -1);
    settings.insert(trial.setting);
  }
  return settings;
}

// What holds for both suggest() and draw().
class EitherSampler : public testing::TestWithParam<decltype(&suggest)> {};
INSTANTIATE_TEST_SUITE_P(Search, EitherSampler, testing::Values(suggest, draw),
                         [](const auto& each) { return each.index == 0 ? "Suggest" : "Draw"; });

TEST_P(EitherSampler, RepeatsItselfForOneSeedAndNotForAnother) {
  const auto settings = [](uint64_t seed) {
    return distinct_settings(run(GetParam(), cube(2), 6, bowl, seed));
  };
  EXPECT_EQ(settings(1), settings(1));
  EXPECT_NE(settings(1), settings(2));
}

TEST_P(EitherSampler, UsesUpASmallSpaceWithConditionsAndThenGivesNothing) {
  const Space space{{category(2), whole(1, 3), whole(1, 2)}, [](Setting& x) {
                      x[x[0] == 0 ? 2 : 1] = kNan;
                      return x[1] != 2;
                    }};
  const Trials trials = run(GetParam(), space, 4, first_value);
  EXPECT_THAT(distinct_settings(trials), ElementsAre(Setting{0, 1, -1}, Setting{0, 3, -1},
                                                     Setting{1, -1, 1}, Setting{1, -1, 2}));
  EXPECT_EQ(GetParam()(space, trials, 1), std::nullopt);
}

TEST_P(EitherSampler, FindsTheLastSettingHoweverUnlikelyItIs) {
  const Space space{{{.law = Law::kLevels, .levels = {1, 2, 3}, .weights = {1, 1e-12, 1}}}};
  const Trials trials{ended({1}, 1), ended({3}, 2)};
  EXPECT_THAT(GetParam()(space, trials, 1), Optional(ElementsAre(2)));
}

TEST_P(EitherSampler, CountsTrialsOfEveryFateAsTaken) {
  const Trials trials{{{1}, Fate::kRunning},
                      {{2}, Fate::kCutShort, kNan},
                      {{3}, Fate::kFailed},
                      {{4}, Fate::kUnknown},
                      {{5}, Fate::kScored, 1, 0, true}};
  EXPECT_THAT(GetParam()({{whole(1, 6)}}, trials, 1), Optional(ElementsAre(6)));
  EXPECT_EQ(GetParam()({{whole(1, 5)}}, trials, 1), std::nullopt);
}

TEST_P(EitherSampler, KeepsToASpaceThatRefusesNearlyAll) {
  const auto is_allowed = [](const Setting& x) { return std::abs(x[0] - x[1] - 0.3) < 7e-4; };
  Space space = cube(2);
  space.admit = is_allowed;
  const Trials trials = run(GetParam(), space, 5, bowl);
  EXPECT_EQ(share_with(trials, is_allowed), 1);
  EXPECT_THAT(distinct_settings(trials), SizeIs(5));
}

TEST_P(EitherSampler, GivesOnlyValuesThatTheDimensionsHave) {
  const Space space{{{.low = 1e-5, .high = 1, .is_logarithmic = true},
                     {.low = 0.5, .high = 3, .step = 0.5},
                     {.law = Law::kNormal, .low = 10, .high = 3, .round = 2},
                     {.law = Law::kLevels, .levels = {8, 16, 64}}}};
  for (const Trial& trial : run(GetParam(), space, 9, first_value)) {
    EXPECT_THAT(trial.setting[0], AllOf(Ge(1e-5), Le(1)));
    EXPECT_THAT(trial.setting[1], testing::AnyOf(0.5, 1, 1.5, 2, 2.5, 3));
    EXPECT_EQ(std::fmod(trial.setting[2], 2), 0);
    EXPECT_THAT(trial.setting[3], testing::AnyOf(8, 16, 64));
  }
}

TEST(Draw, GivesUpOnAnEndlessSpaceThatAdmitsNothing) {
  const Space space{{whole(1, 1e8)}, [](Setting&) { return false; }};
  EXPECT_EQ(draw(space, {}, 1), std::nullopt);
}

TEST(Draw, FollowsTheWeightsOfWhatIsLeft) {
  // With the heavier first level, the others are found only by going through all.
  for (const double first : {1.0, 1e9}) {
    const Space space{{{.law = Law::kLevels, .levels = {1, 2, 3}, .weights = {first, 1, 4}}}};
    const Trials taken{ended({1}, 0)};
    Trials drawn;
    for (int seed = 0; seed < 50; ++seed) drawn.push_back({draw(space, taken, seed).value()});
    EXPECT_NEAR(share_with(drawn, [](const Setting& x) { return x[0] == 3; }), 0.8, 0.15);
  }
}

TEST(Suggest, StartsInTheMiddle) {
  const Space space{{{.low = 1e-4, .high = 1, .is_logarithmic = true}, whole(1, 9)}};
  EXPECT_THAT(suggest(space, {}, 1), Optional(ElementsAre(0.01, 5)));
}

TEST(Suggest, ClosesInOnASmoothOptimum) {
  EXPECT_LT(least_loss(run(suggest, cube(2), 18, bowl)), 1e-4);
}

TEST(Suggest, FindsTheBestRowOfATable) {
  const Space space{{category(4), whole(1, 10), whole(1, 10)}};
  const auto loss = [](const Setting& x) {
    return (x[0] == 2 ? 0 : 1) + square(x[1] - 8) / 10 + square(x[2] - 3) / 10;
  };
  EXPECT_EQ(least_loss(run(suggest, space, 22, loss)), 0);
}

TEST(Suggest, SeesThroughNoise) {
  Random random(1);
  const auto noisy = [&](const Setting& x) { return bowl(x) + 0.03 * random.normal(); };
  Trials trials = run(draw, cube(2), 40, noisy);
  const Trials next = go_on(trials, suggest, cube(2), 5, noisy);
  EXPECT_GE(share_with(next, [](const Setting& x) { return bowl(x) < 0.03; }), 0.8);
}

TEST(Suggest, TunesAParameterThatOnlyOneChoiceHas) {
  const Space space{{category(2), {}, {}}, [](Setting& x) {
                      x[x[0] == 0 ? 2 : 1] = kNan;
                      return true;
                    }};
  const auto loss = [](const Setting& x) { return x[0] == 0 ? 0.3 + x[1] : square(x[2] - 0.8); };
  EXPECT_LT(least_loss(run(suggest, space, 16, loss)), 1e-3);
}

TEST(Suggest, KeepsAwayFromWhereRunsFailOrDiverge) {
  for (const double bad_loss : {kNan, 1e30}) {
    const auto loss = [&](const Setting& x) { return x[1] > 0.4 ? bad_loss : bowl(x); };
    Trials trials = run(draw, cube(2), 20, loss);
    const Trials next = go_on(trials, suggest, cube(2), 8, loss);
    EXPECT_LT(share_with(next, [](const Setting& x) { return x[1] > 0.4; }), 0.2) << bad_loss;
    EXPECT_LT(least_loss(next), 1e-3) << bad_loss;
  }
}

TEST(Suggest, LooksNearTheOnlyTrialThatDidNotFail) {
  Trials trials = run(draw, cube(2), 20, [](const Setting&) { return kNan; });
  trials.push_back(ended({0.9, 0.1}, 1));
  EXPECT_THAT(suggest(cube(2), trials, 1),
              Optional(ElementsAre(DoubleNear(0.9, 0.2), DoubleNear(0.1, 0.2))));
}

TEST(Suggest, KeepsLookingAroundOnAPlateauBesideFailures) {
  const auto loss = [](const Setting& x) { return x[0] > 0.8 ? kNan : 1; };
  Trials trials = run(draw, cube(1), 12, loss);
  std::set<int> tenths;
  for (const Trial& trial : go_on(trials, suggest, cube(1), 20, loss)) {
    tenths.insert(static_cast<int>(10 * trial.setting[0]));
  }
  EXPECT_THAT(tenths, SizeIs(Ge(6)));
}

TEST(Suggest, SpreadsTrialsThatRunAtOnce) {
  const auto rugged = [](const Setting& x) { return std::sin(9 * x[0]) * std::cos(7 * x[1]); };
  Trials trials = run(draw, cube(2), 10, rugged);
  for (int i = 0; i < 8; ++i) trials.push_back({suggest(cube(2), trials, 1).value()});
  for (size_t i = 10; i < trials.size(); ++i) {
    for (size_t j = 10; j < i; ++j) {
      const Setting& a = trials[i].setting;
      const Setting& b = trials[j].setting;
      EXPECT_GT(std::hypot(a[0] - b[0], a[1] - b[1]), 0.02) << i << " and " << j;
    }
  }
}

TEST(Suggest, GoesWhereTrialsGotFurthestBeforeTheyWereCutShort) {
  Trials trials = run(draw, cube(1), 15, first_value);
  for (Trial& trial : trials) {
    trial.fate = Fate::kCutShort;
    trial.progress = std::floor(10 * trial.setting[0]);  // The losses point the other way.
  }
  EXPECT_THAT(suggest(cube(1), trials, 1), Optional(ElementsAre(Ge(0.75))));
}

TEST(Suggest, PrefersFinishedTrialsToThoseCutShortWhateverTheirLosses) {
  Trials trials = run(draw, cube(1), 20, [](const Setting& x) { return 5 + square(x[0] - 0.8); });
  for (Trial& trial : trials) {
    if (trial.setting[0] < 0.6) trial = {trial.setting, Fate::kCutShort, 0, 1};
  }
  EXPECT_THAT(suggest(cube(1), trials, 1), Optional(ElementsAre(DoubleNear(0.8, 0.1))));
}

Trials stale_trials(const Objective& objective) {
  Trials trials = run(draw, cube(2), 25, objective);
  for (Trial& trial : trials) trial.is_stale = true;
  return trials;
}

TEST(Suggest, StartsWhereStaleTrialsDidWell) {
  Trials trials = stale_trials([](const Setting& x) { return 1000 * bowl(x) - 50; });
  const Trials next = go_on(trials, suggest, cube(2), 3, bowl);
  EXPECT_EQ(share_with(next, [](const Setting& x) { return bowl(x) < 0.06; }), 1);
}

TEST(Suggest, TrustsFreshTrialsOverStaleOnes) {
  Trials trials = stale_trials([](const Setting& x) { return bowl({x[1], x[0]}) - 50; });
  EXPECT_LT(least_loss(go_on(trials, suggest, cube(2), 18, bowl)), 1e-2);
}

TEST(Suggest, LearnsFromTrialsOfAnEarlierSpace) {
  Trials trials = run(draw, cube(1), 12, first_value);
  for (Trial& trial : trials) trial.setting = {trial.setting[0], -1, kNan};
  const Space space{{{.low = 0.5, .high = 0.9}, category(2), whole(1, 5)}};
  for (const Trial& trial : go_on(trials, suggest, space, 2, first_value)) {
    EXPECT_THAT(trial.setting,
                ElementsAre(AllOf(Ge(0.5), Le(0.6)), testing::AnyOf(0, 1), AllOf(Ge(1), Le(5))));
  }
}

TEST(Suggest, GoesOnWhateverTheLossesAre) {
  const double most = std::numeric_limits<double>::max();
  const double least = std::numeric_limits<double>::denorm_min();
  for (const std::vector<double>& losses : {std::vector{1.0},
                                            {kNan},
                                            {most, -most, 0},
                                            {0, least, 0, 1},
                                            {1, std::nextafter(1.0, 2.0)}}) {
    size_t turn = 0;
    const auto in_turn = [&](const Setting&) { return losses[turn++ % losses.size()]; };
    Trials trials = run(draw, cube(2), 8, in_turn);
    EXPECT_THAT(suggest(cube(2), trials, 1), Optional(Each(AllOf(Ge(0), Le(1)))));
  }
}

TEST(Suggest, KeepsOutOfTheFarTailsOfANormalLaw) {
  const Space space{{{.law = Law::kNormal}}};
  EXPECT_THAT(least_loss(run(suggest, space, 12, first_value)), AllOf(Ge(-3.1), Le(-2)));
}

TEST(Suggest, FindsTheOneOfAHundredDimensionsThatMatters) {
  const Trials trials = run(draw, cube(100), 30, first_value);
  EXPECT_LT(suggest(cube(100), trials, 1).value()[0], 0.15);
}

TEST(Suggest, LearnsFromMoreTrialsThanItsModelHolds) {
  Random random(1);
  Trials trials;
  for (int i = 0; i < 600; ++i) {
    const Setting setting{random.unit(), random.unit()};
    trials.push_back(ended(setting, bowl(setting)));
  }
  EXPECT_LT(bowl(suggest(cube(2), trials, 1).value()), least_loss(trials));
}

TEST(Suggest, GivesTheSameOnTwoThreadsAtOnce) {
  const Space space{{{}, {.law = Law::kBeta, .low = 2, .high = 3}}};
  const Trials trials = run(draw, space, 8, bowl);
  auto other = std::async(std::launch::async, [&] { return suggest(space, trials, 1); });
  const std::optional<Setting> here = suggest(space, trials, 1);
  EXPECT_EQ(here, other.get());
}

}  // namespace
}  // namespace muster::search
