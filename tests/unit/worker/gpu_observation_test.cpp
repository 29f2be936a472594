#include "worker/gpu_observation.h"

#include <gtest/gtest.h>

namespace muster {
namespace {

using namespace std::chrono_literals;

TEST(GpuObservation, IsNewsOnceItHasWorkedForMinutesWithoutGrowing) {
  const Instant start;
  GpuObservation seen(start);
  seen.add(4_GiB, 0, start + 1min);
  EXPECT_FALSE(seen.take_news({}, start + 10min));
  seen.add(6_GiB, 40, start + 11min);
  EXPECT_FALSE(seen.take_news({}, start + 15min));
  EXPECT_TRUE(seen.take_news({}, start + 17min));
  EXPECT_FALSE(seen.take_news({}, start + 18min));
  EXPECT_EQ(seen.profile().peak, 6_GiB);
}

TEST(GpuObservation, IsNewsAtOnceWhereItOutgrowsWhatWasExpected) {
  GpuObservation seen({});
  seen.add(3_GiB, std::nullopt, {});
  EXPECT_FALSE(seen.take_news({.peak = 4_GiB}, {}));
  seen.add(5_GiB, std::nullopt, {});
  EXPECT_TRUE(seen.take_news({.peak = 4_GiB}, {}));
  EXPECT_EQ(seen.profile().load, std::nullopt);
}

}  // namespace
}  // namespace muster
