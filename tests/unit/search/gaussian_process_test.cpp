#include "search/gaussian_process.h"

#include <gmock/gmock.h>

#include "search/minimise.h"
#include "search/random.h"
#include "search/spaces.h"

namespace muster::search {
namespace {

const std::vector<Axis> two_ordered_axes(2, Axis::kOrdered);

struct Wave {
  std::vector<Point> points;
  Targets targets;

  explicit Wave(double noise) {
    Random random(1);
    for (int i = 0; i < 50; ++i) {
      points.push_back({random.unit(), random.unit()});
      targets.values.push_back(std::sin(6 * points.back()[0]) + noise * random.normal());
    }
  }

  Kernel kernel() const { return fit_kernel(two_ordered_axes, points, {&targets, 1}, 40).kernel; }
  GaussianProcess process() const { return {two_ordered_axes, kernel(), points, targets.values}; }
};

TEST(GaussianProcess, PredictsBetweenItsPointsAndDoubtsBeyondThem) {
  const std::vector<Belief> beliefs = Wave(0).process().beliefs({{{0.4, 0.5}, {2, 0.5}}});
  EXPECT_NEAR(beliefs[0].mean, std::sin(2.4), 0.01);
  EXPECT_LT(beliefs[0].deviation, 0.01);
  EXPECT_GT(beliefs[1].deviation, 0.3);
}

TEST(GaussianProcess, FindsTheNoiseAndTheAxisThatMatters) {
  const Wave wave(0.1);
  EXPECT_NEAR(wave.process().noise(), 0.1, 0.03);
  EXPECT_GT(wave.kernel().relevance[0], 30 * wave.kernel().relevance[1]);
}

TEST(GaussianProcess, AssumingWhatItExpectsRemovesDoubtAndMovesNoMean) {
  GaussianProcess process = Wave(0).process();
  const std::vector<Point> points{{1.5, 0.5}, {-0.5, 0.5}};
  const std::vector<Belief> before = process.beliefs(points);
  process.assume({points.data(), 1}, {&before[0].mean, 1}, 0);
  const std::vector<Belief> after = process.beliefs(points);
  EXPECT_LT(after[0].deviation, before[0].deviation / 100);
  EXPECT_NEAR(after[0].mean, before[0].mean, 1e-4);
  EXPECT_NEAR(after[1].mean, before[1].mean, 1e-4);
}

TEST(Minimise, FollowsRosenbrocksValleyToItsEnd) {
  const auto valley = [](std::span<const double> x, std::span<double> gradient) {
    const double across = x[1] - x[0] * x[0];
    gradient[0] = -400 * x[0] * across - 2 * (1 - x[0]);
    gradient[1] = 200 * across;
    return 100 * square(across) + square(1 - x[0]);
  };
  EXPECT_THAT(minimise(valley, {-0.5, 0.5}, 1e-12, 300),
              testing::Each(testing::DoubleNear(1, 1e-3)));
}

}  // namespace
}  // namespace muster::search
