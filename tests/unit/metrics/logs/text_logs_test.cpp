#include <gmock/gmock.h>

#include "metrics/logs/formats.h"
#include "metrics/logs/log_builders.h"
#include "metrics/logs/parsers.h"
#include "metrics/logs/trainer.h"

namespace muster::logs {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using AllPoints = std::map<std::string, Points>;

Collected table(const std::string& text, LogEnd end = LogEnd::kWhole) {
  return read_in_pieces(*table_parser(), text, 5, end);
}

TEST(TableLog, GivesTheSameHoweverItIsSaved) {
  for (const char* text :
       {"epoch,loss\n0,0.5\n1,0.25\n", "epoch,loss\r\n0,0.5\r\n1,0.25\r\n",
        "\uFEFFepoch,loss\n0,0.5\n1,0.25", "epoch;loss\n0;0.5\n;\n\n1;0.25\n",
        "Epoch\tloss\n0\t0.5\n1\t0.25\n", "   epoch,    loss\n       0,     0.5\n 1, 0.25\n",
        "My run\n\nepoch,loss\n0,0.5\n1,0.25\n", "\"epoch\",\"loss\"\n\"0\",\"0.5\"\n1,0.25\n",
        ",epoch,loss\n,0,0.5\n,1,0.25\n", "epoch,loss\n0,0.5\nloss,epoch\n0.25,1\n"}) {
    const Collected found = table(text);
    EXPECT_EQ(found.series, (AllPoints{{"loss", {{0, 0.5}, {1, 0.25}}}})) << text;
    EXPECT_THAT(found.damage, IsEmpty()) << text;
    EXPECT_EQ(format_of("training.csv", text), Format::kTable) << text;
  }
}

TEST(TableLog, GoesByTheStepAndSkipsWhatARowLacks) {
  const Collected found = table("epoch,step,a,b\n0,9,1,\n1,19,NA,2\n");
  EXPECT_EQ(found.series,
            (AllPoints{{"a", {{9, 1}}}, {"b", {{19, 2}}}, {"epoch", {{9, 0}, {19, 1}}}}));
}

TEST(TableLog, ABadRowCostsItselfAndIsReportedWithItsLine) {
  Collected found = table("epoch,loss\n0,1\n1,2,3\n2,tensor(0.5)\n3,4\n");
  EXPECT_EQ(found.series["loss"], (Points{{0, 1}, {3, 4}}));
  EXPECT_THAT(found.damage,
              ElementsAre("has 3 cells for 2 columns in line 3",
                          HasSubstr("'tensor(0.5)', which is not a number, in line 4")));
  EXPECT_THAT(table("epoch;loss\n0;0,5\n").damage, ElementsAre(HasSubstr("'0,5'")));
}

TEST(TableLog, ALastRowThatMayHaveLostDigitsIsLeftOut) {
  EXPECT_EQ(table("epoch,loss\n0,1\n1,0.1", LogEnd::kCut).series["loss"], (Points{{0, 1}}));
  Collected found = table("epoch,loss\r\n0,1\r\n1,0.1");
  EXPECT_EQ(found.series["loss"], (Points{{0, 1}}));
  EXPECT_THAT(found.damage, ElementsAre("ends in the middle of a line"));
}

TEST(TableLog, SplitsAndNamesInCellsTellSeriesApart) {
  EXPECT_EQ(table("step,split,loss\n1,train,2\n1,val,3\n").series,
            (AllPoints{{"train/loss", {{1, 2}}}, {"val/loss", {{1, 3}}}}));
  EXPECT_EQ(table("step,metric,value\n1,acc,2\n1,loss,3\n").series,
            (AllPoints{{"acc", {{1, 2}}}, {"loss", {{1, 3}}}}));
}

TEST(JsonLines, JoinsNestedKeysAndReportsABrokenLine) {
  Collected found = read_in_pieces(
      *json_lines_parser(),
      "{\"step\": 2, \"val\": {\"f1\": 0.5}, \"timestamp\": 17, \"ok\": true}\nsaved\n{\"step\": "
      "3, \"va\n{\"step\": 4, \"val\": {\"f1\": Infinity}}");
  EXPECT_EQ(found.series, (AllPoints{{"val.f1", {{2, 0.5}, {4, INFINITY}}}}));
  EXPECT_THAT(found.damage, ElementsAre("has broken JSON in line 3"));
}

TEST(JsonLines, InOutputOnlyWhatLooksLoggedCounts) {
  const Collected found = read_in_pieces(*printed_json_parser(), R"({"lr": 0.1, "epoch": 3}
{"id": "a", "accuracy": 1}
{"step": 1, "message": "unpacking", "files": 3}
{"step": 5, "x": 2}
{"step": 6, "level": "info", "loss": 3}
{"test_accuracy": 0.9}
{"broken
)");
  EXPECT_EQ(found.series,
            (AllPoints{{"loss", {{6, 3}}}, {"test_accuracy", {{0, 0.9}}}, {"x", {{5, 2}}}}));
  EXPECT_THAT(found.damage, IsEmpty());
}

TEST(MlflowFile, TakesItsNameFromItsPath) {
  const std::string path = "mlruns/0/0123456789abcdef0123456789abcdef/metrics/val/metrics/f1";
  ASSERT_EQ(format_of(path, ""), Format::kMlflowFile);
  Collected found = read_in_pieces(*parser_for(Format::kMlflowFile, path),
                                   "17 0.5 3\n18 x 4\n19 0.25 5 train 1a2b\n20 0.1 1");
  EXPECT_EQ(found.series, (AllPoints{{"val/metrics/f1", {{3, 0.5}, {5, 0.25}}}}));
  EXPECT_EQ(found.damage.size(), 2);
}

TEST(LogFormats, KnowsTheFilesOfTheUsualLoggers) {
  EXPECT_EQ(format_of("runs/detect/train/results.csv",
                      "epoch,time,train/box_loss,metrics/mAP50(B)\n1,2.5,1.1,0.2\n"),
            Format::kTable);
  EXPECT_EQ(format_of("training.log", "epoch,loss\r\n0,1\r\n"), Format::kTable);
  EXPECT_EQ(format_of("log.txt", "{\"train_lr\": 1, \"epoch\": 0}\n"), Format::kJsonLines);
  EXPECT_EQ(format_of("metrics.jsonl", "{\"loss\": 1}\n"), Format::kJsonLines);
  EXPECT_EQ(format_of("a/events.out.tfevents.1.host", ""), Format::kTensorBoard);
  EXPECT_EQ(format_of("a/events.out.tfevents.1.host.profile-empty", ""), std::nullopt);
  EXPECT_EQ(format_of("history.csv", ",loss,val_loss\n0,1,2\n"), Format::kTable);
  EXPECT_EQ(format_of("metrics.csv", "fold,accuracy\n0,1\n"), std::nullopt);
  EXPECT_EQ(format_of("train.jsonl", R"({"step": 1, "question": "?", "score": 1})"), std::nullopt);
  EXPECT_EQ(format_of("model.pt", "step,loss\n1,2\n"), std::nullopt);
  EXPECT_EQ(run_of(Format::kTrainer, "out/checkpoint-500/trainer_state.json"), "out");
}

constexpr std::string_view kState = R"({"best_model_checkpoint": "}]", "log_history": [
  {"epoch": 0.3333333333, "loss": 0.693156, "step": 500, "note": "\"}]"},
  {"epoch": 0.6666666667, "loss": 0.51234567, "step": 1000}], "stateful_callbacks": {"step": 1}})";

using Part = PrintedDicts::Part;

struct TrainerScene {
  explicit TrainerScene(const std::string& output, Part part = Part::kAfterState)
      : printed(state, part) {
    NoSink nowhere;
    state.feed(kState, part != Part::kAll ? static_cast<ScalarSink&>(found) : nowhere);
    printed.parser().feed(output, found);
    printed.flush(found);
  }

  Collected found;
  TrainerState state;
  PrintedDicts printed;
};

TEST(Trainer, WhatWasPrintedSinceTheStateGoesOnAtItsTrueSteps) {
  TrainerScene scene(
      "{'loss': '0.6932', 'epoch': '0.3333'}\n{'loss': '0.5123', 'epoch': '0.6667'}\n"
      " 99%|###| 1999/2000 [00:09<00:00, 9it/s]{'loss': '0.4', 'epoch': '1.333'}\n{'loss': 0.3, "
      "'epoch': 1.67}\n");
  EXPECT_EQ(scene.found.series["loss"],
            (Points{{500, 0.693156}, {1000, 0.51234567}, {2000, 0.4}, {2500, 0.3}}));
  EXPECT_FALSE(scene.printed.contradicts_state());
}

TEST(Trainer, AStateThatWasNeverPrintedIsAnothers) {
  EXPECT_TRUE(TrainerScene("{'loss': '0.5124', 'epoch': '0.6667'}\n").printed.contradicts_state());
  EXPECT_FALSE(TrainerScene("loading\n").printed.contradicts_state());
  EXPECT_EQ(match_state(kState, "{'loss': '0.5123', 'epoch': '0.6667'}\n"), StateMatch::kPrinted);
  EXPECT_EQ(match_state(kState, "{'loss': '0.6932', 'epoch': '0.3333'}\n"),
            StateMatch::kContradicted);
  EXPECT_EQ(match_state(kState, "loading\n"), StateMatch::kNothingPrinted);
  EXPECT_EQ(match_state(kState.substr(0, 150), "loading\n"), StateMatch::kEmpty);
}

TEST(Trainer, AnEvaluationThatTheScriptPrintsAgainCountsOnceAndInFull) {
  TrainerScene scene(
      "{'eval_loss': '0.1235', 'eval_runtime': '2'}\n{'eval_loss': np.float64(0.12345678), "
      "'eval_runtime': 2.0}\n",
      Part::kAll);
  EXPECT_EQ(scene.found.series["eval_loss"], (Points{{0, 0.12345678}}));
}

TEST(Trainer, OfSeveralTrainingsEachGetsWhatWasPrintedUpToTheNext) {
  TrainerScene scene(
      "{'loss': '9', 'epoch': '1'}\n{'train_runtime': '1', 'epoch': '1'}\n"
      "{'loss': '0.5123', 'epoch': '0.6667'}\n{'loss': '0.4', 'epoch': '1'}\n"
      "{'train_runtime': '2', 'epoch': '1'}\n{'test_f1': 0.5, 'test_runtime': 1, 'epoch': 1.0}\n"
      "{'loss': '8', 'epoch': '1'}\n{'test_f1': 0.7, 'test_runtime': 1, 'epoch': 1.0}\n",
      Part::kRestOfTraining);
  EXPECT_EQ(scene.found.series["loss"], (Points{{500, 0.693156}, {1000, 0.51234567}, {1500, 0.4}}));
  EXPECT_EQ(scene.found.series["test_f1"], (Points{{1500, 0.5}}));
}

TEST(JsonLines, ARowThatIsTooLongIsReported) {
  const std::string wide =
      R"({"step": 2, "loss": 2, "text": ")" + std::string(3 << 20, 'x') + "\"}\n";
  Collected found = read_in_pieces(
      *json_lines_parser(), "{\"step\": 1, \"loss\": 1}\n" + wide + "{\"step\": 3, \"loss\": 3}\n",
      1 << 16);
  EXPECT_EQ(found.series["loss"], (Points{{1, 1}, {3, 3}}));
  EXPECT_THAT(found.damage, ElementsAre("has more than 1 MiB in line 2"));
}

TEST(Trainer, OtherDictsAreNoLog) {
  for (const char* line : {"{'lr': 0.1, 'epochs': 3}", "{'step': 1, 'size': 3}",
                           "config: {'epoch': 1, 'loss': 2}", "{'epoch", "{'': }"})
    EXPECT_FALSE(printed_row(line)) << line;
}

}  // namespace
}  // namespace muster::logs
