#include "metrics/splice.h"

#include <gmock/gmock.h>

#include "base/strings.h"
#include "metrics/scanner.h"

namespace muster {
namespace {

using testing::ElementsAre;

// Each attempt is a text whose lines may end in "=VALUE".
std::vector<double> spliced(std::initializer_list<std::string_view> attempts) {
  Splice splice;
  for (const std::string_view attempt : attempts) {
    splice.begin_attempt();
    PositionTracker tracker;
    for (const std::string_view line : split(attempt, '\n')) {
      const Position position = tracker.read(line);
      if (const auto value = parse_number(line.substr(line.rfind('=') + 1)))
        splice.add(*value, position);
    }
  }
  return splice.values();
}

TEST(Splice, AnAttemptThatGoesOnAddsItsValues) {
  EXPECT_THAT(spliced({"epoch 1 a=5\nepoch 2 a=9", "epoch 3 a=7"}), ElementsAre(5, 9, 7));
  EXPECT_THAT(spliced({"a=5\na=9", "", "a=7"}), ElementsAre(5, 9, 7));
  EXPECT_THAT(spliced({"a=1\na=1", "a=1"}), ElementsAre(1, 1, 1));
}

TEST(Splice, WhatIsDoneAgainCountsOnce) {
  EXPECT_THAT(spliced({"step 10 a=5\nstep 20 a=9\nstep 30 a=8", "step 20 a=7"}), ElementsAre(5, 7));
  EXPECT_THAT(spliced({"Epoch 1/3\na=5\nEpoch 2/3\na=9", "Epoch 1/3\na=6"}), ElementsAre(6));
  EXPECT_THAT(spliced({"epoch 1 step 9 a=5\nepoch 2 step 1 a=9", "epoch 2 step 1 a=7"}),
              ElementsAre(5, 7));
  EXPECT_THAT(spliced({"[1/3] a=5\n[2/3] a=9", "[1/3] a=6"}), ElementsAre(6));
  EXPECT_THAT(spliced({"a=5\na=9", "a=5\na=9\na=7"}), ElementsAre(5, 9, 7));
}

TEST(Splice, SettingsAndTimesAreNoCounters) {
  EXPECT_THAT(spliced({"epochs 9 max_step 9 step 3ms a=5", "epochs 9 max_step 9 step 3ms a=7"}),
              ElementsAre(5, 7));
}

std::vector<double> scanned(std::string_view text, size_t piece) {
  const std::array specs = {MetricSpec{.name = "a", .pattern = R"(a=([\d.]+))"}};
  MetricScanner scanner{MetricPatterns(specs)};
  for (size_t at = 0; at < text.size(); at += piece) scanner.feed(text.substr(at, piece));
  scanner.finish();
  return scanner.take_series(0);
}

TEST(Redrawing, ABarReportsAValueOnceHoweverTheStreamIsCut) {
  for (const size_t piece : {1, 3, 1000}) {
    EXPECT_THAT(scanned("\r1/3 a=9\r2/3 a=9\r3/3 a=8\r3/3 a=8\n\r1/3 a=8", piece),
                ElementsAre(9, 8));
    EXPECT_THAT(scanned("\ra=1 a=9\ra=2 a=9\ra=2 a=8\n", piece), ElementsAre(1, 9, 2, 8));
    EXPECT_THAT(scanned("a=9\n\b\b\ba=9\b\b\ba=9\n", piece), ElementsAre(9));
    EXPECT_THAT(scanned("[0:01<0:02, 8it/s, a=9]\n[0:02<0:01, 8it/s, a=9]\n", piece),
                ElementsAre(9));
    EXPECT_THAT(scanned("a=9\r\na=9\r\na=9\n", piece), ElementsAre(9, 9, 9));
  }
}

}  // namespace
}  // namespace muster
