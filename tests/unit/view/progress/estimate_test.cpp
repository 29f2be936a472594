#include "view/progress/estimate.h"

#include <gtest/gtest.h>

namespace muster {
namespace {

using namespace std::chrono_literals;

TEST(TimeLeft, IsUnknownUntilATaskHasFinished) {
  const std::vector<StepWork> steps = {{.pending = 5, .running = {10s}}};
  EXPECT_EQ(time_left(steps, 1), std::nullopt);
}

TEST(TimeLeft, SharesEachStepsWorkAmongTheSlots) {
  const std::vector<StepWork> steps = {
      {.pending = 4, .running = {40s, 60s}, .samples = 2, .sampled = 200s},
      {.pending = 10, .samples = 1, .sampled = 10s}};
  EXPECT_EQ(time_left(steps, 2), 300s);
}

TEST(TimeLeft, IsNoLessThanTheLongestTask) {
  const std::vector<StepWork> steps = {{.running = {10s}, .samples = 7, .sampled = 700s}};
  EXPECT_EQ(time_left(steps, 8), 90s);
}

}  // namespace
}  // namespace muster
