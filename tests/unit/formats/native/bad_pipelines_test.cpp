// A mistake in a pipeline's keys is shown with its place and a hint.
#include "formats/native/campaign_folder.h"

namespace muster::native {
namespace {

using BadPipelines = CampaignFolder;

constexpr const char* kTrainAndJudge = R"(steps:
  train: {run: touch ran, metrics: {loss: (.)}}
  judge:
    run: touch ran
    metrics: {error: (.)}
    )";

constexpr BadLine kBadKeysOfAStep[] = {
    {"follow: train", "train", "{step: train, files:"},
    {"follow: {step: train}", "{", "no 'files'"},
    {"follow: {step: trian, files: x}", "trian", "did you mean 'train'"},
    {"follow: {step: judge, files: x}", "judge", "'follow' forms a cycle"},
    {"follow: {step: train, file: x}", "file", "did you mean 'files'"},
    {"follow: {step: train, files: ''}", "''", "glob"},
    {"follow: {step: train, files: [a, b]}", "[", "'files'"},
    {"follow: {step: train, files: '{{nope}}'}", "nope", "unknown name"},
    {"follow: {step: train, files: '*', ready: '{{nope}}'}", "nope", "unknown name"},
    {"follow: {step: train, files: '*', ready: ''}", "''", "'ready' is empty"},
    {"follow: {step: train, files: '*', only: best}", "best", "only: latest"},
    {"follow: {step: train, files: '*', keep: 3}", "3", "true or false"},
    {"follow: {step: train, files: '*', settle: 3}", "3", "3s"},
    {"setup: echo {{file}}", "file", "follow"},
    {"pick: best", "best", "{metric: error, goal: min}"},
    {"pick: {metric: loss}", "{", "no 'goal'"},
    {"pick: {metric: loss, goal: low}", "low", "min or max"},
    {"pick: {metric: loss, goal: min}", "loss", "'needs'"},
    {"stop: {metric: error, goal: min}", "{", "patience: 3"},
    {"stop: {metric: error, goal: min, patience: 0}", "0", "the least is 1"},
    {"stop: {metric: error, goal: min, patients: 1}", "patients", "did you mean 'patience'"},
    {"stop: {metric: error, goal: min, halving: 3}", "3", "{first: 1, factor: 3}"},
    {"stop: {metric: error, goal: min, halving: {factor: 1}}", "1", "or more"},
    {"stop: {metric: error, goal: min, halving: {first: 0}}", "0", "the least is 1"},
    {"stop: {metric: error, goal: min, patience: 1, min_delta: -1}", "-1", "0 or more"},
    {"stop: {metric: eror, goal: min, patience: 1}", "eror", "did you mean"},
    {"stop: {metric: train.loss, goal: min, patience: 1}", "train", "follows it"},
    {"checkpoint: 10m", "10m", "{signal: USR1"},
    {"checkpoint: {signal: KILL}", "KILL", "USR1"},
    {"checkpoint: {signal: STOP}", "STOP", "USR1"},
    {"checkpoint: {signal: SAVE}", "SAVE", "USR1"},
    {"checkpoint: {grace: 60}", "60", "60s"},
    {"checkpoint: {exit_code: 0}", "0", "the least is 1"},
    {"checkpoint: {exit_code: 256}", "256", "255"},
    {"params: {x: {uniform: [0, 1]}}", "", "samples: 20"},
    {"params: {x: {uniform: [2, 1]}}", "[", "smaller one first"},
    {"params: {x: {uniform: 1}}", "1", "two numbers"},
    {"params: {x: {log_uniform: [-5, -1]}}", "[", "above zero"},
};

TEST_F(BadPipelines, AMistakeInAStepIsPointedAt) {
  for (const BadLine& bad : kBadKeysOfAStep) expect_refusal(kTrainAndJudge, bad);
}

TEST_F(BadPipelines, AMistakeInTheSamplingIsPointedAt) {
  const std::pair<std::string, std::string> cases[] = {
      {"samples: 0", "0"},
      {"samples: many", "many"},
      {"random_seed: x\nsamples: 1", "x"},
  };
  for (const auto& [lines, culprit] : cases) {
    SCOPED_TRACE(lines);
    const Message error = read(lines + "\nparams: {x: {uniform: [0, 1]}}\nrun: touch ran").error();
    EXPECT_EQ(error.line, 1);
    EXPECT_EQ(error.from_caret, culprit);
  }
}

}  // namespace
}  // namespace muster::native
