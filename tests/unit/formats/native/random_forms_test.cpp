// Whole numbers, choices, steps and conditions in plain draws, and what a search refuses.
#include <set>

#include "formats/native/campaign_folder.h"

namespace muster::native {
namespace {

class RandomForms : public CampaignFolder {
 protected:
  Reading draws(int samples, const std::string& params) const {
    return read(fmt::format("samples: {}\nparams: {{{}}}\nrun: echo {{{{muster.flags}}}}", samples,
                            params));
  }

  // Beside a parameter that never repeats, so that each draw is kept.
  std::map<std::string, int> counts_of(const std::string& form) const {
    std::map<std::string, int> counts;
    for (const std::string& value : draws(900, "u: {uniform: [0, 1]}, x: " + form).values("x"))
      ++counts[value];
    return counts;
  }
};

auto drawn(const char* value, int about) {
  return testing::Pair(value, testing::AllOf(testing::Gt(about - 45), testing::Lt(about + 45)));
}

TEST_F(RandomForms, BothEndsOfWholeNumbersAndOfStepsAreAsLikelyAsTheRest) {
  using testing::ElementsAre;
  EXPECT_THAT(counts_of("{int_uniform: [-1, 1]}"),
              ElementsAre(drawn("-1", 300), drawn("0", 300), drawn("1", 300)));
  EXPECT_THAT(counts_of("{int_uniform: [16, 50], step: 16}"),
              ElementsAre(drawn("16", 300), drawn("32", 300), drawn("48", 300)));
  EXPECT_THAT(counts_of("{uniform: [0.1, 0.3], step: 0.1}"),
              ElementsAre(drawn("0.1", 300), drawn("0.2", 300), drawn("0.3", 300)));
}

TEST_F(RandomForms, SmallWholeNumbersAreLikelierOnALogScale) {
  EXPECT_THAT(counts_of("{int_log_uniform: [1, 3]}"),
              testing::ElementsAre(drawn("1", 508), drawn("2", 236), drawn("3", 156)));
}

TEST_F(RandomForms, ChoicesKeepTheirSpellingAndTheirWeights) {
  EXPECT_THAT(counts_of("{choice: [1e-2, 0.10], weights: [1, 2]}"),
              testing::ElementsAre(drawn("0.10", 600), drawn("1e-2", 300)));
  EXPECT_THAT(counts_of("{choice: \"{{ [2 ** n for n in range(2)] }}\"}"),
              testing::ElementsAre(drawn("1", 450), drawn("2", 450)));
}

TEST_F(RandomForms, NoSettingIsDrawnTwiceAndMoreSamplesKeepTheEarlierOnes) {
  const std::string params = "a: {int_uniform: [1, 4]}, b: {choice: [x, [1, 2], {name: m, n: 1}]}";
  const Words some = draws(7, params).arguments();
  const Reading all = draws(100, params);
  const Words labels = all.labels();
  EXPECT_EQ(std::set(labels.begin(), labels.end()).size(), 12);
  EXPECT_EQ(labels.size(), 12);
  const Words arguments = all.arguments();
  EXPECT_EQ(some, Words(arguments.begin(), arguments.begin() + 7));
  EXPECT_THAT(all.warnings(), testing::HasSubstr("only 12 different settings"));
}

TEST_F(RandomForms, AParameterWhoseConditionFailsIsNullAndMakesNoFurtherSetting) {
  const Reading reading =
      draws(10, "m: {uniform: [0, 1], when: \"opt == 'sgd'\"}, opt: {choice: [sgd, adam]}");
  EXPECT_EQ(reading.labels().size(), 10);
  EXPECT_EQ(std::ranges::count(reading.labels(), "main opt=adam m=null"), 1);
  EXPECT_EQ(std::ranges::count(reading.values("m"), "null"), 1);
}

TEST_F(RandomForms, AConditionMayLookAtAListAndAListMayHaveOne) {
  EXPECT_EQ(
      draws(3, "opt: [sgd, adam], m: {uniform: [0, 1], when: \"opt == 'sgd'\"}").labels().size(),
      4);
  EXPECT_THAT(
      read("params: {a: [0, 1], b: {values: [x, y], when: a}}\nrun: echo {{a}} {{b}}").labels(),
      testing::ElementsAre("main a=0 b=null", "main a=1 b=x", "main a=1 b=y"));
}

constexpr BadLine kBadForms[] = {
    {"a: {int_uniform: [1, 2.5]}", "[", "whole numbers"},
    {"a: {int_uniform: [3, 3]}", "[", "the smaller one first"},
    {"a: {int_log_uniform: [0, 8]}", "[", "above zero"},
    {"a: {int_uniform: [1, 8], step: 0.5}", "0.5", "whole number above zero"},
    {"a: {uniform: [0, 1], step: 2}", "2", "wider than the range"},
    {"a: {uniform: [0, 1], step: 0.1, round: 0.1}", "round", "cannot go with 'step'"},
    {"a: {normal: [0, 0]}", "[", "standard deviation"},
    {"a: {log_normal: [800, 1]}", "[", "standard deviation"},
    {"a: {normal: [0, 1], step: 1}", "step", "'round'"},
    {"a: {beta: [0, 1]}", "[", "above zero"},
    {"a: {choice: []}", "[", "takes a list"},
    {"a: {choice: sgd}", "sgd", "takes a list"},
    {"a: {choice: [1, '{{u}}']}", "'{{u}}'", "'when'"},
    {"a: {choice: [1, 2], weights: [1]}", "[1]", "2 numbers"},
    {"a: {choise: [1, 2]}", "choise", "did you mean 'choice'"},
    {"a: {range: [0, 8], step: 2}", "step", "stride"},
    {"a: {choice: [1, 2], when: a > 1}", "a", "depends on itself"},
    {"a: {choice: [1, 2], when: nope}", "nope", "unknown name"},
};

TEST_F(RandomForms, AMistakeIsShownWithItsPlace) {
  for (const BadLine& bad : kBadForms)
    expect_refusal("samples: 2\nrun: echo {{muster.flags}}\nparams:\n  u: {uniform: [0, 1]}\n  ",
                   bad);
}

constexpr const char* kSearchable = R"(samples: 5
params: {lr: {log_uniform: [1e-4, 1]}, n: {int_uniform: [1, 4]}, opt: {choice: [a, b]}, seed: [0, 1]}
where: n > 1
steps:
  train: {run: 'echo {{muster.flags}}', metrics: {loss: (.)}}
  table: {run: echo, needs: train, over: [], metrics: {mean: (.)}}
)";

constexpr BadLine kBadSearches[] = {
    {"search: loss", "loss", "{metric: val_loss, goal: min}"},
    {"search: {metric: loss}", "{", "no 'goal'"},
    {"search: {goal: min}", "{", "no 'metric'"},
    {"search: {metric: lose, goal: min}", "lose", "did you mean 'loss'"},
    {"search: {metric: table.mean, goal: min}", "table.mean", "all of the random parameters"},
    {"search: {metric: loss, goal: low}", "low", "min or max"},
    {"search: {metric: loss, goal: min, target: low}", "low", "takes a number"},
    {"search: {metric: loss, goal: min, parallel: 0}", "0", "the least is 1"},
    {"search: {metric: loss, goal: min, method: tpe}", "tpe", "learn"},
    {"search: {metric: loss, goal: min, seeds: lr}", "lr", "has a list of values"},
    {"search: {metric: loss, goal: min, start: [3]}", "3", "start: [{lr"},
    {"search: {metric: loss, goal: min, start: [{rl: 1}]}", "rl", "does not choose"},
    {"search: {metric: loss, goal: min, start: [{lr: 2}]}", "2", "must lie in the space"},
    {"search: {metric: loss, goal: min, start: [{n: 2.5}]}", "2.5", "cannot be"},
    {"search: {metric: loss, goal: min, start: [{opt: c}]}", "c", "cannot be"},
    {"search: {metric: loss, goal: min, start: [{n: 1}]}", "{n", "'where'"},
};

TEST_F(RandomForms, AMistakeInASearchIsShownWithItsPlace) {
  for (const BadLine& bad : kBadSearches) expect_refusal(kSearchable, bad);
}

TEST_F(RandomForms, ASearchThatCouldNotWorkIsRefused) {
  const auto refusal = [&](const std::string& rest) {
    return read("samples: 5\nsearch: {metric: loss, goal: min}\n" + rest).error().text;
  };
  using testing::HasSubstr;
  EXPECT_THAT(refusal("params: {a: [1, 2]}\nrun: echo {{a}}"), HasSubstr("no parameter to choose"));
  EXPECT_THAT(refusal("params: {a: {choice: [1, 2]}}\nwhere: a > 2\nrun: echo {{a}}"),
              HasSubstr("lets no setting"));
  EXPECT_THAT(
      refusal("params: {a: {choice: [1, 2], when: b}, b: {choice: [0, 1], when: a}}\nrun: echo"),
      HasSubstr("b -> a -> b"));
  EXPECT_THAT(refusal("params: {seed: [0, 1], a: {choice: [1, 2], when: seed}}\nrun: echo {{a}}"),
              HasSubstr("'a' cannot depend on 'seed'"));
  EXPECT_THAT(refusal("params: {a: {choice: [1, 2]}, b: {range: '{{a}}'}}\nrun: echo {{b}}"),
              HasSubstr("'b' cannot depend on 'a'"));
  EXPECT_THAT(refusal("params: {a: {choice: [1, 0]}}\ncpus: '{{a}}'\nrun: echo"),
              HasSubstr("'cpus' cannot be 0"));
  EXPECT_THAT(refusal(R"(params: {a: {choice: [1, 2]}}
steps:
  each: {run: 'echo {{a}}', metrics: {m: (.)}}
  all: {needs: each, over: [], run: echo}
  last: {needs: all, run: echo, metrics: {loss: (.)}})"),
              HasSubstr("'all' waits for all trials of 'each'"));
}

TEST_F(RandomForms, OnlyATrialsTaskHasItsNumber) {
  EXPECT_THAT(read("run: echo {{muster.trial}}").error().text, testing::HasSubstr("only a search"));
  const std::string shared =
      replace_all(kSearchable, "run: echo,", "run: 'echo {{muster.trial}}',");
  EXPECT_THAT(read(shared + "search: {metric: loss, goal: min}").error().text,
              testing::HasSubstr("does not belong to one trial"));
}

}  // namespace
}  // namespace muster::native
