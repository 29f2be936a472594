// Which tasks a campaign file stands for: params, where, over and repeats.
#include "formats/native/campaign_folder.h"

namespace muster::native {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::SizeIs;

using Parameters = CampaignFolder;

TEST_F(Parameters, ListsMultiplyAndTheLastVariesFastest) {
  const Reading reading = read(R"(
    params: {a: [1, 2], fixed: x, b: [p, q]}
    run: [echo, "{{a}}{{fixed}}{{b}}"]
  )");
  EXPECT_THAT(reading.arguments(), ElementsAre("1xp", "1xq", "2xp", "2xq"));
}

TEST_F(Parameters, TextIsKeptAsTyped) {
  const Words typed = {"1e-2",  "3.10", "010",  "no",         "0x1F",
                       "1_000", "null", "1:30", "2024-01-02", "True"};
  const Reading reading = read("params: {v: [" + join(typed, ", ") + "]}\nrun: [echo, '{{v}}']");
  EXPECT_EQ(reading.values("v"), typed);
  EXPECT_EQ(reading.arguments(), typed);
}

TEST_F(Parameters, OnlyUnquotedNumbersAndBooleansCalculateAsSuch) {
  const std::pair<std::string, std::string> cases[] = {
      {"010", "20"}, {"1e-2", "0.02"}, {"true", "2"}, {"no", "nono"}, {R"("3.10")", "3.103.10"},
  };
  for (const auto& [typed, doubled] : cases) {
    EXPECT_THAT(read("params: {v: [" + typed + "]}\nrun: [echo, '{{v * 2}}']").arguments(),
                ElementsAre(doubled));
  }
}

TEST_F(Parameters, ARangeStopsBeforeItsEnd) {
  const std::pair<std::string, std::string> cases[] = {
      {"[0, 3]", "0 1 2"},
      {"3", "0 1 2"},
      {"[1, 10, 4]", "1 5 9"},
      {"[2, -1, -1]", "2 1 0"},
      {"[0.1, 0.4, 0.1]", "0.1 0.2 0.3"},
  };
  for (const auto& [bounds, expected] : cases) {
    const Reading reading = read("params: {n: {range: " + bounds + "}}\nrun: 'true'");
    EXPECT_EQ(join(reading.values("n"), " "), expected) << bounds;
  }
}

TEST_F(Parameters, ARangeMayDependOnAnotherParameter) {
  const Reading reading = read(R"(
    params:
      i: {range: [0, "{{n}}"]}
      n: [1, 2]
    run: [echo, "{{n}}{{i}}"]
  )");
  EXPECT_THAT(reading.arguments(), ElementsAre("10", "20", "21"));
}

TEST_F(Parameters, TheFieldsOfAMapMoveTogether) {
  const Reading reading = read(R"(
    params:
      model:
        - {name: small, batch: 256}
        - {name: large, batch: 32}
    run: [echo, "{{model.name}}", "{{model.batch // 2}}"]
  )");
  EXPECT_THAT(reading.arguments(), ElementsAre("small|128", "large|16"));
  EXPECT_THAT(reading.values("model.batch"), ElementsAre("256", "32"));
}

std::string as_utf16(std::u16string_view text) {
  std::string bytes = "\xff\xfe";
  for (const char16_t unit : text) bytes += {static_cast<char>(unit), static_cast<char>(unit >> 8)};
  return bytes;
}

TEST_F(Parameters, ACsvFileGivesATaskForEachRowHoweverItWasSaved) {
  const std::pair<std::string, std::string> cases[] = {
      {"plain", "lr,note\n0.10,\"a, b\"\n1e-3,caf\u00e9\n"},
      {"by Windows", "\ufefflr,note\r\n0.10,\"a, b\"\r\n1e-3,caf\u00e9"},
      {"with semicolons", "lr;note\n0.10;a, b\n1e-3;caf\u00e9\n;\n\n"},
      {"with capitals", "LR,Note\n0.10,\"a, b\"\n\n1e-3,caf\u00e9\n"},
      {"as Unicode text", as_utf16(u"lr\tnote\r\n0.10\ta, b\r\n1e-3\tcaf\u00e9\r\n")},
  };
  for (const auto& [how, bytes] : cases) {
    write("trials.csv", bytes);
    const Reading reading = read(R"(
      params: {trial: {csv: trials.csv}}
      run: [echo, "{{trial.lr}}", "{{trial.note}}"]
    )");
    EXPECT_THAT(reading.arguments(), ElementsAre("0.10|a, b", "1e-3|caf\u00e9")) << how;
  }
}

TEST_F(Parameters, DecimalSaysWhatACommaInATableMeans) {
  write("t.csv", "name;x\na;0,1\n");
  const auto table = [&](const std::string& more) {
    return read("params: {t: {csv: t.csv" + more + "}}\nrun: [echo, '{{t.x}}']");
  };
  EXPECT_THAT(table("").said(), HasSubstr("t.csv:2:3: error: '0,1' could be a list"));
  EXPECT_THAT(table(", decimal: ','").arguments(), ElementsAre("0.1"));
  EXPECT_THAT(table(", decimal: '.'").arguments(), ElementsAre("0,1"));
}

TEST_F(Parameters, ADerivedParameterAddsNoTasksAndMayComeFirst) {
  const Reading reading = read(R"(
    params:
      label: "{{model}}-{{batch}}"
      batch: "{{ 256 if model == 'small' else 64 }}"
      model: [small, large]
    run: [echo, "{{label}}"]
  )");
  EXPECT_THAT(reading.arguments(), ElementsAre("small-256", "large-64"));
}

TEST_F(Parameters, AValueGivenTwiceCountsOnceWithAWarning) {
  const Reading reading = read("params: {n: [1, 2, 1]}\nrun: 'true'");
  EXPECT_THAT(reading.warnings(), HasSubstr("more than once"));
  EXPECT_THAT(reading.values("n"), ElementsAre("1", "2"));
}

TEST_F(Parameters, ATopLevelWhereFiltersPointsAndStepsRunOnWhatIsLeft) {
  const Reading reading = read(R"(
    params: {model: [a, b, c], lr: [0.1, 0.01]}
    where: model != 'c' and not (model == 'b' and lr > 0.05)
    steps:
      fetch: {over: [model], run: "true"}
      once: {over: [], run: "true"}
      train: {run: "true"}
  )");
  EXPECT_THAT(reading.points("fetch"), ElementsAre(Point{{"model", "a"}}, Point{{"model", "b"}}));
  EXPECT_THAT(reading.points("once"), ElementsAre(IsEmpty()));
  EXPECT_THAT(reading.points("train"), ElementsAre(Point{{"model", "a"}, {"lr", "0.1"}},
                                                   Point{{"model", "a"}, {"lr", "0.01"}},
                                                   Point{{"model", "b"}, {"lr", "0.01"}}));
}

TEST_F(Parameters, AStepsOwnParamsAndWhereTouchOnlyThatStep) {
  const Reading reading = read(R"(
    params: {n: [1, 2]}
    steps:
      plain: {run: "true"}
      split: {params: {part: [x, y]}, where: n == 2 or part == 'x', run: "true"}
  )");
  EXPECT_THAT(reading.points("plain"), ElementsAre(Point{{"n", "1"}}, Point{{"n", "2"}}));
  EXPECT_THAT(reading.points("split"),
              ElementsAre(Point{{"n", "1"}, {"part", "x"}}, Point{{"n", "2"}, {"part", "x"}},
                          Point{{"n", "2"}, {"part", "y"}}));
}

TEST_F(Parameters, AWhereThatLeavesNothingIsWarnedOf) {
  EXPECT_THAT(read("params: {n: [1, 2]}\nwhere: n == '1'\nrun: 'true'").warnings(),
              HasSubstr("has no tasks"));
}

TEST_F(Parameters, AParameterWrittenInAnotherToolsWayIsWarnedOf) {
  for (const std::string written : {"{lr}", "$lr", "${lr}"}) {
    SCOPED_TRACE(written);
    EXPECT_THAT(read("params: {lr: [1, 2]}\nrun: echo " + written).warnings(),
                HasSubstr("hint: write {{lr}}"));
    EXPECT_EQ(read("params: {lr: [1, 2]}\nrun: lr={{lr}}; echo " + written).said(), "");
  }
}

TEST_F(Parameters, ASweptParameterThatNothingUsesGetsAWarning) {
  const std::pair<std::string, bool> cases[] = {
      {"run: echo", true},
      {"where: wd > 0\nrun: echo", true},
      {"run: echo {{twice}}", false},
      {"env: {WD: '{{wd}}'}\nrun: echo", false},
      {"steps: {a: {run: echo}, b: {over: [], needs: a, run: 'echo {{a.wd}}'}}", false},
  };
  for (const auto& [rest, is_unused] : cases) {
    SCOPED_TRACE(rest);
    const Reading reading = read("params: {wd: [0, 1], one: [1], twice: '{{2 * wd}}'}\n" + rest);
    Words warnings;
    for (const Message& warning : messages_in(reading.warnings())) warnings.push_back(warning.text);
    EXPECT_THAT(warnings, SizeIs(is_unused ? 1 : 0));
    EXPECT_THAT(warnings, Each(AllOf(HasSubstr("'wd' has several"), HasSubstr("nothing uses it"))));
  }
}

TEST_F(Parameters, RepeatsCountFromZero) {
  EXPECT_THAT(read("params: {n: [a, b]}\nrepeats: 2\nrun: [echo, '{{n}}{{repeat}}']").arguments(),
              ElementsAre("a0", "a1", "b0", "b1"));
}

TEST_F(Parameters, ResourcesMayDependOnParameters) {
  const Reading reading = read(R"(
    params: {n: [1, 2]}
    cpus: "{{n}}"
    memory: "{{n * 100}}M"
    run: "true"
  )");
  std::vector<std::pair<int, Bytes>> asked;
  for (const Request& request : reading.requests())
    asked.emplace_back(request.cpus, request.memory);
  EXPECT_THAT(asked, ElementsAre(Pair(1, 100_MiB), Pair(2, 200_MiB)));
}

TEST_F(Parameters, AnchorsAndMergeKeysShareSettings) {
  const Reading reading = read(R"(
    steps:
      a: &common {run: [echo, "{{step}}"], cpus: 2}
      b: {<<: *common, cpus: 1}
  )");
  EXPECT_THAT(reading.arguments(), ElementsAre("a", "b"));
  EXPECT_EQ(reading.requests().at(0).cpus, 2);
  EXPECT_EQ(reading.requests().at(1).cpus, 1);
}

TEST_F(Parameters, OverridesReachParametersAtTheTopAndInSteps) {
  const std::string text = R"(
    params:
      model: [{name: small, batch: 8}, {name: large, batch: 2}]
    steps:
      train:
        params: {lr: [1, 2]}
        run: [echo, "{{model.batch}}/{{lr}}"]
  )";
  EXPECT_THAT(read(text, {"model=large", "lr=3,4"}).arguments(), ElementsAre("2/3", "2/4"));
}

}  // namespace
}  // namespace muster::native
