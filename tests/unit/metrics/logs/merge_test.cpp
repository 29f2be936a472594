#include "metrics/logs/merge.h"

#include <gmock/gmock.h>

#include "metrics/logs/log_builders.h"
#include "metrics/pairing.h"

namespace muster::logs {
namespace {

using testing::ElementsAre;
using Merged = std::map<std::string, Points>;

struct Written {
  std::string run;
  Points loss;
  int attempt = 1;
  Format format = Format::kTensorBoard;
  Axis axis = Axis::kStep;
  bool resumes = false;
  std::vector<double> times;
  double restart = INFINITY;
};

Merged merged(const std::vector<Written>& files) {
  const Keeping keeping;
  std::vector<ScalarLog> logs(files.size(), ScalarLog(keeping));
  std::vector<LogPart> parts;
  const auto read = [&](size_t place) {
    const Written& file = files[place];
    logs[place].clear();
    logs[place].restarts_at(file.restart);
    for (const double time : file.times) logs[place].written_at(time);
    for (const auto& [x, value] : file.loss) logs[place].add("loss", {file.axis, x}, value);
  };
  for (size_t place = 0; place < files.size(); ++place) {
    parts.push_back({files[place].attempt, files[place].resumes, files[place].format,
                     files[place].run, &logs[place]});
    read(place);
  }
  for (const size_t place : cut_replaced(parts)) read(place);
  EXPECT_TRUE(cut_replaced(parts).empty());
  Merged all;
  const MergedLogs result(parts);
  for (const auto& [name, series] : result.all()) {
    for (size_t i = 0; i < series->values.kept().size(); ++i)
      all[name].emplace_back(series->values.xs()[i], series->values.kept()[i]);
  }
  return all;
}

TEST(MergedLogs, ALaterFileOfAFolderReplacesFromItsFirstStep) {
  EXPECT_EQ(merged({{"a", {{0, 1}, {1, 1}, {2, 1}, {3, 1}}}, {"a", {{2, 2}}}}),
            (Merged{{"loss", {{0, 1}, {1, 1}, {2, 2}}}}));
}

TEST(MergedLogs, ARestartAlsoVoidsWhatHasNotBeenLoggedAgain) {
  EXPECT_EQ(merged({{"a", {{0, 1}, {1, 1}}}, {.run = "a", .restart = 1}}),
            (Merged{{"loss", {{0, 1}}}}));
}

TEST(MergedLogs, RanksThatWriteSideBySideCountOnceOnlyIfTheyAgree) {
  const auto rank = [](double value) {
    return Written{.run = "a", .loss = {{0, value}}, .times = {1, 9}};
  };
  EXPECT_EQ(merged({rank(1), rank(1)}), (Merged{{"loss", {{0, 1}}}}));
  EXPECT_EQ(merged({rank(1), rank(2)}), (Merged{{"run1/loss", {{0, 1}}}, {"run2/loss", {{0, 2}}}}));
}

TEST(MergedLogs, FoldersKeepTheirNamesAcrossAttemptsWhateverTheDate) {
  EXPECT_EQ(merged({{"logs/20250101-1200/train", {{0, 1}}},
                    {"logs/20250101-1200/val", {{0, 1}}},
                    {"logs/20250101-1300/train", {{1, 3}}, 2},
                    {"logs/20250101-1300/val", {{1, 4}}, 2}}),
            (Merged{{"train/loss", {{0, 1}, {1, 3}}}, {"val/loss", {{0, 1}, {1, 4}}}}));
}

TEST(MergedLogs, FoldsWithEqualScoresKeepTheirNumbers) {
  EXPECT_EQ(merged({{"version_7", {{0, 9}}}, {"version_8", {{0, 9}}}, {"version_9", {{0, 6}}}}),
            (Merged{{"run1/loss", {{0, 9}}}, {"run2/loss", {{0, 9}}}, {"run3/loss", {{0, 6}}}}));
}

TEST(MergedLogs, OfNumberedRunsOnlyTheLastAttemptsCount) {
  EXPECT_EQ(merged({{"version_0", {{0, 1}}},
                    {"version_1", {{0, 2}}},
                    {"version_2", {{0, 3}}, 2},
                    {"version_3", {{0, 4}}, 2}}),
            (Merged{{"run1/loss", {{0, 3}}}, {"run2/loss", {{0, 4}}}}));
}

TEST(MergedLogs, WithoutStepsAResumedAttemptGoesOnUnlessItStartsAlike) {
  const auto lines = [](Points values, int attempt, bool resumes) {
    return Written{"log", std::move(values), attempt, Format::kJsonLines, Axis::kOrder, resumes};
  };
  const Written first = lines({{0, 5}, {0, 4}}, 1, false);
  EXPECT_EQ(merged({first, lines({{0, 3}}, 2, true)})["loss"], (Points{{1, 5}, {2, 4}, {3, 3}}));
  EXPECT_EQ(merged({first, lines({{0, 5}}, 2, true)})["loss"], (Points{{1, 5}}));
  EXPECT_EQ(merged({first, lines({{0, 3}}, 2, false)})["loss"], (Points{{1, 3}}));
}

TEST(MergedLogs, OfOneSeriesInTwoFormatsTheMoreExactCounts) {
  const Written floats{"tb", {{1, 0.12345679}, {2, 0.06543211}}};
  EXPECT_EQ(merged({floats, {"log", {{1, 0.1235}, {2, 0.0654}}, 1, Format::kTable}})["loss"],
            floats.loss);
  const Written doubles{"log", {{1, 0.123456789012}, {2, 0.065432109876}}, 1, Format::kTable};
  EXPECT_EQ(merged({floats, doubles})["loss"], doubles.loss);
}

TEST(MergedLogs, AnExactLogThatLagsIsCompletedByTheOther) {
  EXPECT_EQ(merged({{"tb", {{1, 0.12345679}, {2, 0.5}}},
                    {"run", {{1, 0.123456789012}}, 1, Format::kWandb}})["loss"],
            (Points{{1, 0.123456789012}, {2, 0.5}}));
}

TEST(MergedLogs, OfTwoDifferentSeriesTheSameFormatCountsInEveryTask) {
  const Written table{"log", {{1, 0.5}}, 1, Format::kTable};
  EXPECT_EQ(merged({{"tb", {{1, 0.987654}, {2, 0.123456}}}, table})["loss"], table.loss);
}

TEST(Tally, JoinedPartsReduceAsTheWholeDoes) {
  Tally all(Tally::kAll);
  Tally joined(Tally::kAll);
  for (int part = 0; part < 3; ++part) {
    Tally thinned(8);
    for (int i = 0; i < 100; ++i) {
      all.add(std::sin(i) * 10 + part, i);
      thinned.add(std::sin(i) * 10 + part, i);
    }
    EXPECT_LE(thinned.kept().size(), 8);
    joined.append(thinned);
  }
  using enum Reduce;
  for (const Reduce how : {kLast, kFirst, kMin, kMax, kMean, kSum, kCount, kStd})
    EXPECT_NEAR(joined.reduce(how).value_or(NAN), all.reduce(how).value_or(NAN), 1e-9)
        << name_of(how);
}

using Xs = std::vector<double>;

TEST(Pairing, ARepeatedXIsPairedOnlyIfBothHaveItEquallyOften) {
  EXPECT_THAT(pair_by_x(Xs{10, 20, 20, 30}, Xs{5, 10, 20, 20}, false),
              ElementsAre(1, 2, 3, std::nullopt));
  EXPECT_THAT(pair_by_x(Xs{0, 0, 1}, Xs{0, 1}, false), ElementsAre(std::nullopt, std::nullopt, 1));
}

TEST(Pairing, OnlyCallsThatFollowEachOtherArePairedAcrossSteps) {
  EXPECT_THAT(pair_by_x(Xs{10, 21}, Xs{11, 22}, true), ElementsAre(0, 1));
  EXPECT_THAT(pair_by_x(Xs{10, 21}, Xs{11, 22}, false), ElementsAre(std::nullopt, std::nullopt));
  EXPECT_THAT(pair_by_x(Xs{100, 200}, Xs{150, 250}, true), ElementsAre(std::nullopt, std::nullopt));
}

}  // namespace
}  // namespace muster::logs
