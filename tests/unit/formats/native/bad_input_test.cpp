// A mistake in a campaign is shown with its place and a hint.
#include "formats/native/campaign_folder.h"

namespace muster::native {
namespace {

using testing::AnyOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

using BadInput = CampaignFolder;

constexpr BadLine kBadSettings[] = {
    {"retrys: 1", "retrys", "did you mean 'retries'"},
    {"run: again", "run", "line 1"},
    {"time: 90", "90", "90s"},
    {"time: 2 parsecs", "2 parsecs", "2h"},
    {"memory: 4X", "4X", "G"},
    {"cpus: 0.5", "0.5", "whole number"},
    {"exclusive: maybe", "maybe", "true or false"},
    {"repeats: 0", "0", "the least is 1"},
    {"needs: nobody", "nobody", "step"},
    {"over: [nothing]", "nothing", "parameter"},
    {"where: lr > 1", "lr", "unknown name"},
    {"setup: echo {{1 +}}", "+", "expected a value"},
    {"setup: echo {{len(1)}}", "len", "needs a string"},
    {"timeout: 1h", "timeout", "did you mean 'time'"},
    {"params: {m: {depth: 3}}", "depth", "[{depth: ...}]"},
    {"params: {m: [big], n: '{{m == big}}'}", "big}}", "needs quotes"},
    {"where: 1 == null", "null", "x is None"},
    {"snapshot: []", "[]", "lists nothing"},
    {"setup: echo {{dir", "{{", "}}"},
    {"setup: echo {{1 / 0}}", "", "zero"},
    {"setup: echo {{port}}", "port", "ports: 1"},
    {"cwd: {{dir}}", "{{", "quote"},
    {"env: {1A: b}", "1A", "variable"},
    {"env: [A=b]", "[", "must be a map"},
    {"metrics: {m: 'a(b'}", "", "parenthes"},
    {"metrics: {m: {file: x}}", "m:", "'logged', 'pattern' and 'json'"},
    {"metrics: {m: {json: m, reduce: maen}}", "maen", "did you mean 'mean'"},
    {"params: {a: {glob: '*.none'}}", "'*.none", "matches no file"},
    {"params: {a: {csv: none.csv}}", "none.csv", "cannot read"},
    {"params: {a: {rnage: [0, 3]}}", "rnage", "did you mean 'range'"},
    {"params: {a: {range: [0, 3, 0]}}", "0]", "stride"},
    {"params: {a: {range: [3, 3]}}", "3]", "empty"},
    {"params: {a: []}", "[]", "no values"},
    {"params: {dir: [1]}", "dir", "built-in"},
    {"params: {a: '{{b}}', b: '{{a}}'}", "", "a -> b"},
};

TEST_F(BadInput, AMistakeIsPointedAtAndExplained) {
  for (const BadLine& bad : kBadSettings) expect_refusal("run: touch ran\n", bad);
}

constexpr BadLine kBadGpuRequests[] = {
    {"gpus: 1.5", "1.5", "'gpus' cannot be '1.5'"},
    {"gpus: 3/2", "3/2", "'gpus' cannot be '3/2'"},
    {"gpus: -1", "-1", "'gpus' cannot be '-1'"},
    {"gpus: 1/0", "1/0", "'gpus' cannot be '1/0'"},
    {"gpus: 1/", "1/", "'gpus' cannot be '1/'"},
    {"gpus: half", "half", "'gpus' cannot be 'half'"},
    {"gpus: nan", "nan", "'gpus' cannot be 'nan'"},
    {"gpus: inf", "inf", "'gpus' cannot be 'inf'"},
    {"gpus: 2G", "2G", "'gpus' cannot be '2G'"},
    {"gpus: 99999", "99999", "'gpus' cannot be '99999'"},
    {"gpu_memory: 10", "10", "write 10M or 10G"},
    {"gpu_memory: 0G", "0G", "must be more than zero"},
    {"gpu_memory: -1G", "-1G", "is not a size"},
    {"gpu_memory: lots", "lots", "is not a size"},
};

TEST_F(BadInput, ARequestForGpusThatMakesNoSenseIsRefused) {
  for (const BadLine& bad : kBadGpuRequests) expect_refusal("run: touch ran\n", bad);
}

TEST_F(BadInput, GpuMemoryByMustNameAParameter) {
  expect_refusal("params: {n: [1]}\nrun: touch ran\ngpu_memory: auto\n",
                 {"gpu_memory_by: [batch]", "batch", "has no parameter 'batch'"});
  expect_refusal("run: touch ran\ngpu_memory: auto\n",
                 {"gpu_memory_by: [batch]", "batch", "add it under 'params'"});
}

TEST_F(BadInput, ATaskWithAGpuCannotChooseItsDevices) {
  expect_refusal("run: touch ran\ngpus: 1\n", {"env: {CUDA_VISIBLE_DEVICES: 1}", "", "--devices"});
}

constexpr BadLine kBadResults[] = {
    {"results: {group_by: modle}", "modle", "did you mean 'model'"},
    {"results: {colums: [loss]}", "colums", "did you mean 'columns'"},
    {"results: {plots: [{x: model}]}", "{x", "either 'y' or 'curve'"},
    {"results: {derive: {x: los * 2}}", "los", "did you mean 'loss'"},
    {"results: {scaling: {weak: 3}}", "3", "true or false"},
    {"results: [loss]", "[loss", "must be a map"},
};

TEST_F(BadInput, AMistakeUnderResultsIsShownAtItsLine) {
  for (const BadLine& bad : kBadResults) {
    expect_refusal("params: {model: a}\nrun: ls\nmetrics: {loss: x}\n", bad);
  }
}

constexpr BadLine kBadFormulas[] = {
    {"m: {formula: los * 2}", "los", "did you mean 'loss'"},
    {"m: {formula: m + 1}", "m +", "not worked out yet"},
    {"m: {formula: loss / seconds}", "seconds", "'derive'"},
    {"m: {formula: loss, reduce: max}", "", "reads nothing itself"},
    {"m: {formula: loss +}", "+", "expected a value"},
};

TEST_F(BadInput, AMistakenFormulaIsShownAtItsLine) {
  for (const BadLine& bad : kBadFormulas) expect_refusal("run: ls\nmetrics:\n  loss: x\n  ", bad);
}

TEST_F(BadInput, APlaceInAScriptThatCannotBeMadeSafeIsRefused) {
  const std::string start = "params: {v: ['a[$(touch ran)]']}\nrun: |\n  ";
  expect_refusal(start, {"echo --all={{[v, v]}}", "{{", "join"});
  expect_refusal(start, {"echo $(( {{v}} + 1 ))", "{{", "arithmetic"});
}

TEST_F(BadInput, AllMistakesAreShownAtOnceInTheFilesOrder) {
  const Reading reading = read(R"(
    params:
      config: {glob: "configs/*.yaml"}
      lr: [0.1, 0.01]
    steps:
      train:
        needs: test
        run: python train.py {{rl}}
        memroy: 4G
        time: 90
        metrics: {loss: 'loss=(\S+'}
      test:
        needs: train
        run: {{lr}} --fast
  )");
  std::vector<int> cycles, others;
  for (const Message& error : reading.errors()) {
    const bool is_cycle = (error.text + error.hint).find("train -> test") != kNowhere;
    (is_cycle ? cycles : others).push_back(error.line);
  }
  EXPECT_THAT(cycles, ElementsAre(AnyOf(6, 12)));
  EXPECT_THAT(others, ElementsAre(2, 7, 8, 9, 10, 13));
}

TEST_F(BadInput, AMistakeThatManyTasksShareIsShownOnce) {
  EXPECT_THAT(read("params: {n: {range: [0, 50]}}\nrun: echo {{n + 'a'}}").errors(), SizeIs(1));
}

TEST_F(BadInput, TextInAnEncodingThatCouldOnlyBeGuessedIsRefused) {
  EXPECT_THAT(read("run: echo caf\xe9").error().hint, HasSubstr("UTF-8"));
}

TEST_F(BadInput, AMistakeInACsvFileIsShownInThatFile) {
  write("trials.csv", "lr,wd\n1,2\n3,4,5\n");
  const Message error = read("params: {trial: {csv: trials.csv}}\nrun: echo {{trial.lr}}").error();
  EXPECT_EQ(error.file, "trials.csv");
  EXPECT_EQ(error.line, 3);
}

constexpr const char* kNoCampaigns[] = {
    "just words",
    "- run: a",
    "run: 'unclosed",
    "run: echo a: b",
    "steps:\n\ta: {run: b}",
    "run: *nowhere",
    "run: a\n---\nrun: b",
    "run: a\nmetrics: {m: \"(\\S+)\"}",
};

TEST_F(BadInput, AFileThatIsNoCampaignIsRefusedWithAPlace) {
  for (const char* text : kNoCampaigns) {
    SCOPED_TRACE(text);
    EXPECT_THAT(read(text).errors(), SizeIs(1));
  }
}

}  // namespace
}  // namespace muster::native
