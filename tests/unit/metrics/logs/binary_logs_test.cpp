#include <random>

#include <gmock/gmock.h>

#include "metrics/logs/log_builders.h"
#include "metrics/logs/parsers.h"

namespace muster::logs {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;

std::string event_with(int64_t step, const std::string& tag, const std::string& fields) {
  return tensorboard_record(whole(2, step) + nested(5, nested(1, nested(1, tag) + fields)));
}

std::string simple(int64_t step, float value) {
  return event_with(step, "loss", "\x15" + raw(value));
}

std::string plugin(const std::string& name) { return nested(9, nested(1, nested(1, name))); }

Collected events_in(const std::string& bytes, LogEnd end = LogEnd::kWhole) {
  return read_in_pieces(*tensorboard_parser(), bytes, bytes.size() > 10'000 ? 4096 : 5, end);
}

TEST(TensorBoard, AFloatIsTheNumberThatItPrintsAs) {
  EXPECT_EQ(events_in(simple(0, 0.1F) + simple(-3, 1e-8F)).series["loss"],
            (Points{{0, 0.1}, {-3, 1e-8}}));
}

TEST(TensorBoard, ATensorCountsIfItsTagsFirstValueSaysThatItIsAScalar) {
  const std::vector<std::string> tensors = {
      whole(1, 1) + nested(4, raw(0.1F)), whole(1, 1) + nested(5, raw(0.2F)),
      whole(1, 1) + "\x2d" + raw(0.3F),   whole(1, 2) + nested(4, raw(0.4)),
      whole(1, 2) + nested(6, raw(0.5)),  whole(1, 3) + whole(7, -6),
      whole(1, 9) + nested(10, "\x07"),   whole(1, 9) + nested(4, raw(int64_t{8}))};
  std::string file;
  for (const std::string& tensor : tensors) {
    file += event_with(1, "a", nested(8, tensor) + (file.empty() ? plugin("scalars") : ""));
    file += event_with(1, "histogram", nested(8, tensor) + plugin("histograms"));
  }
  const Collected found = events_in(file);
  ASSERT_THAT(found.series, ElementsAre(Key("a")));
  EXPECT_EQ(found.series.at("a"),
            (Points{{1, 0.1}, {1, 0.2}, {1, 0.3}, {1, 0.4}, {1, 0.5}, {1, -6}, {1, 7}, {1, 8}}));
}

TEST(TensorBoard, AStartEventDeclaresARestart) {
  const auto session = [](int status) {
    return tensorboard_record(whole(2, 40) + nested(7, whole(1, status)));
  };
  EXPECT_THAT(events_in(session(1) + session(3)).restarts, ElementsAre(40));
}

TEST(TensorBoard, ARecordTooLargeToHoldIsPassedOver) {
  const uint64_t size = 9 << 20;
  const std::string header = tensorboard_record(std::string(size, 'x')).substr(0, 12);
  Collected found = events_in(simple(1, 1) + header + std::string(size + 4, 'x') + simple(2, 2));
  EXPECT_EQ(found.series["loss"], (Points{{1, 1}, {2, 2}}));
  EXPECT_THAT(found.damage, IsEmpty());
}

TEST(TensorBoard, ACutTailIsDamageOnlyIfTheWriterSucceeded) {
  const std::string file = simple(1, 1) + simple(2, 2).substr(0, 20);
  EXPECT_THAT(events_in(file, LogEnd::kCut).damage, IsEmpty());
  EXPECT_THAT(events_in(file).damage, ElementsAre(HasSubstr("ends in the middle")));
  EXPECT_EQ(events_in(file).series["loss"], (Points{{1, 1}}));
}

TEST(TensorBoard, AnyFlippedBitCostsItsOwnRecordAndIsReported) {
  const std::string before = simple(1, 1);
  for (size_t at = 0; at < before.size(); ++at) {
    std::string hit = simple(2, 2);
    hit[at] = static_cast<char>(hit[at] ^ (1 << at % 8));
    Collected found = events_in(before + hit + simple(3, 3));
    EXPECT_EQ(found.series["loss"], (Points{{1, 1}, {3, 3}})) << at;
    EXPECT_THAT(found.damage, ElementsAre(HasSubstr("at byte " + std::to_string(before.size()))));
  }
}

std::string item(const std::vector<std::string>& keys, const std::string& json) {
  std::string fields;
  for (const std::string& key : keys) fields += nested(2, key);
  return nested(1, fields + nested(16, json));
}

std::string history(int64_t step, const std::string& items) {
  return nested(2, items + nested(2, whole(1, step)));
}

Collected records_in(const std::string& bytes) {
  return read_in_pieces(*wandb_parser(), bytes, 997);
}

TEST(Wandb, GivesTheNumbersOfTheHistoryButNotItsOwnOrThoseOfMedia) {
  const Collected found = records_in(wandb_file(
      {history(4, item({"val", "acc"}, "0.5") + item({"_runtime"}, "3") + item({"note"}, "\"a\"") +
                      item({"image", "_type"}, "\"image-file\"") + item({"image", "width"}, "32") +
                      item({"table"}, R"({"_type": "table", "nrows": 2})") +
                      item({"lr"}, R"({"head": 1})"))}));
  EXPECT_EQ(found.series,
            (std::map<std::string, Points>{{"lr.head", {{4, 1}}}, {"val.acc", {{4, 0.5}}}}));
}

TEST(Wandb, ADefinedStepTakesThePlaceOfTheCountOfCalls) {
  Collected found = records_in(wandb_file({
      nested(12, nested(2, "*") + nested(4, "trainer/global_step")),
      nested(12, nested(2, "val/*") + nested(4, "epoch")),
      history(0, item({"loss"}, "1") + item({"val/loss"}, "2") +
                     item({"trainer/global_step"}, "49") + item({"epoch"}, "3")),
  }));
  EXPECT_EQ(found.series["loss"], (Points{{49, 1}}));
  EXPECT_EQ(found.series["val/loss"], (Points{{3, 2}}));
  EXPECT_EQ(found.axes["val/loss"], Axis::kEpoch);
}

TEST(Wandb, TheSummaryAddsOnlyWhatTheHistoryLacks) {
  const Collected found =
      records_in(wandb_file({nested(3, item({"loss"}, "1")), history(7, item({"loss"}, "1")),
                             nested(3, item({"loss"}, "9") + item({"best"}, "2"))}));
  EXPECT_EQ(found.series, (std::map<std::string, Points>{{"best", {{7, 2}}}, {"loss", {{7, 1}}}}));
}

TEST(Wandb, RecordsSpanBlocksAndDamageCostsOnlyTheRecordThatItHits) {
  std::mt19937 random(1);
  std::vector<std::string> records;
  for (int step = 0; step < 40; ++step) {
    const std::string text =
        '"' + std::string(random() % (step % 10 == 0 ? 70'000 : 3'000), 'x') + '"';
    records.push_back(history(step, item({"loss"}, std::to_string(step)) + item({"text"}, text)));
  }
  const std::string file = wandb_file(records);
  EXPECT_EQ(records_in(file).series["loss"].size(), 40);
  for (int round = 0; round < 12; ++round) {
    std::string hit = file;
    hit[7 + random() % (file.size() - 7)] ^= 0x10;
    Collected found = records_in(hit);
    EXPECT_EQ(found.series["loss"].size(), 39);
    for (const auto& [step, value] : found.series["loss"]) EXPECT_EQ(step, value);
    EXPECT_EQ(found.damage.size(), 1);
  }
}

}  // namespace
}  // namespace muster::logs
