#include "advice/openpai.h"

#include <cmath>

#include <gmock/gmock.h>

#include "base/errors.h"

namespace muster::openpai {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using Votes = std::vector<size_t>;

// A steady job on cards of 1000 MiB. At the default step a window has 80 rows.
Trace steady(size_t rows, float util, const std::vector<float>& memory_mib, double step = 0.125) {
  Trace trace;
  for (size_t row = 1; row <= rows; ++row)
    trace.host.time.push_back(static_cast<double>(row) * step);
  trace.host.cpu.assign(rows, 2);
  for (const float used : memory_mib) {
    trace.gpus.push_back({.index = static_cast<int>(trace.gpus.size()),
                          .sample_count = rows,
                          .time = trace.host.time,
                          .util = Samples(rows, util),
                          .memory_mib = Samples(rows, used),
                          .total_mib = 1000});
  }
  return trace;
}

Votes votes_of(const Trace& trace) {
  const Poll poll = take_poll(trace);
  return {poll.votes(0), poll.votes(1), poll.votes(2), poll.votes(3)};
}

TEST(OpenPai, EightyFivePercentCountsAsBusy) {
  EXPECT_THAT(votes_of(steady(160, 85, {500})), ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(votes_of(steady(160, 84.99F, {799})), ElementsAre(0, 2, 0, 0));
  EXPECT_THAT(votes_of(steady(160, 84.99F, {801})), ElementsAre(0, 0, 2, 0));
}

TEST(OpenPai, RoundingDecidesMemoryOfExactlyEightyPercentAsInNumPy) {
  EXPECT_THAT(votes_of(steady(80, 50, {800})), ElementsAre(0, 1, 0, 0));
  EXPECT_THAT(votes_of(steady(500, 50, {800}, 0.02)), ElementsAre(0, 0, 1, 0));
}

TEST(OpenPai, ImbalanceIsRelativeToTheFullestCard) {
  EXPECT_EQ(votes_of(steady(80, 95, {400, 400, 341})).front(), 0);
  EXPECT_EQ(votes_of(steady(80, 95, {400, 400, 339})).front(), 1);
  EXPECT_EQ(votes_of(steady(80, 95, {9, 0})).front(), 0);
}

TEST(OpenPai, OnlyOppositePhasesAlternate) {
  for (const float sign : {-1.0F, 1.0F}) {
    Trace trace = steady(400, 0, {500}, 0.025);
    for (size_t row = 0; row < 400; ++row) {
      const auto wave = static_cast<float>(std::sin(static_cast<double>(row) / 4));
      trace.gpus[0].util[row] = 50 + 40 * wave;
      trace.host.cpu[row] = 2 + sign * wave;
    }
    EXPECT_EQ(votes_of(trace).back(), sign < 0 ? 1 : 0);
  }
}

TEST(OpenPai, VerdictsFollowTheShareOfWindows) {
  std::vector<std::string_view> verdicts;
  for (const size_t slow : {0, 2, 3, 7, 8}) {
    Trace trace = steady(805, 95, {500});
    std::fill_n(trace.gpus[0].util.begin(), slow * 80, 10.0F);
    const Poll poll = take_poll(trace);
    EXPECT_EQ(poll.rows_dropped, 5);
    verdicts.push_back(poll.verdict(1));
  }
  EXPECT_THAT(verdicts, ElementsAre("NO", "A LITTLE", "SEVERAL", "SEVERAL", "MOST"));
}

TEST(OpenPai, SaysWhyWhereTheOriginalCrashes) {
  EXPECT_THAT(take_poll(steady(40, 50, {500})).why_no_vote, HasSubstr("covers 5 s"));
  EXPECT_THAT(take_poll(steady(5, 50, {500}, 10)).why_no_vote, HasSubstr("only one sample"));
  EXPECT_EQ(take_poll(steady(5, 95, {500}, 10)).windows.size(), 5);
}

TEST(OpenPai, RefusesATraceWithoutTimes) {
  Trace trace = steady(80, 50, {500});
  trace.gpus[0].time.clear();
  EXPECT_THROW(take_poll(trace), UsageError);
}

}  // namespace
}  // namespace muster::openpai
