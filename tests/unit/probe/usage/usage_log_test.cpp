#include "probe/usage/usage_log.h"

#include <algorithm>

#include <gtest/gtest.h>

#include "os/process.h"

namespace muster {
namespace {

UsageRow second_number(int second, size_t gpus) {
  UsageRow row{.end = second + 1.0, .length = 1};
  row.host.fill(123456.789 + second % 1000);
  row.gpus.assign(gpus, {second % 2 * 100.0, 70123.4, 81559, 312.34, 0.125, 0});
  return row;
}

TEST(UsageLog, AWeekOnSixteenCardsStaysUnderTwoMegabytesAndKeepsItsPeaks) {
  std::vector<int> indices(16);
  UsageLog log(indices, 2000);
  for (int second = 0; second < 7 * 24 * 3600; second += 7) {
    UsageRow row = second_number(second, 16);
    if (second == 70'000) row.host[UsageRow::kMemory] = row.gpus[3][UsageRow::kGpuMemory] = 999'999;
    log.add(row);
    if (second % 7000 == 0) {
      ASSERT_LT(log.csv().size(), 2'000'000);
    }
  }
  const Trace trace = log.trace();
  EXPECT_LE(trace.host.time.size(), 2000);
  EXPECT_EQ(std::ranges::max(trace.host.memory_mib), 999'999);
  EXPECT_EQ(std::ranges::max(trace.gpus[3].memory_mib), 999'999);
  EXPECT_NEAR(trace.gpus[0].util[100], 50, 0.01);
}

TEST(UsageLog, ItsFileHoldsEverySampleAtEveryMoment) {
  const std::string path = testing::TempDir() + "usage-" + std::to_string(os::random_number());
  UsageLog log({0}, 8);
  log.mirror_to(path);
  for (int second = 0; second < 100; ++second) {
    log.add(second_number(second * 37, 1));
    ASSERT_EQ(os::read_file(path), log.csv());
    ASSERT_EQ(log.trace().host.time.back(), second * 37 + 1);
  }
  os::remove_file(path);
}

TEST(UsageRow, AnUnknownValueDoesNotPullAMeanDown) {
  UsageRow row = second_number(1, 1);
  UsageRow next = second_number(2, 1);
  next.gpus[0][UsageRow::kUtil] = NAN;
  row.merge(next);
  EXPECT_EQ(row.gpus[0][UsageRow::kUtil], 100);
}

}  // namespace
}  // namespace muster
