#include "statistics/laws.h"

#include <utility>

#include <gtest/gtest.h>

// The expected values are SciPy's.
namespace muster {
namespace {

TEST(Laws, NormalProbabilityKeepsItsDigitsInTheTail) {
  for (const auto& [x, probability] : {std::pair{-8.0, 6.22096057427174e-16},
                                       {-1.5, 0.06680720126885807},
                                       {0.3, 0.6179114221889526},
                                       {4, 0.9999683287581669}}) {
    EXPECT_NEAR(normal_probability(x) / probability, 1, 1e-13) << x;
  }
}

TEST(Laws, NormalQuantileHoldsFromTheMiddleToTheFarTail) {
  for (const auto& [probability, x] : {std::pair{1e-300, -37.0470962993612},
                                       {1e-9, -5.9978070150076865},
                                       {0.025, -1.9599639845400545},
                                       {0.5, 0},
                                       {0.9, 1.2815515655446004}}) {
    EXPECT_NEAR(normal_quantile(probability), x, 1e-12) << probability;
  }
}

TEST(Laws, BetaProbabilityAndQuantileHoldForAnyShapes) {
  struct Case {
    double x, a, b, probability;
  };
  for (const auto& [x, a, b, probability] : {Case{0.3, 2, 5, 0.579825},
                                             {0.9, 2, 5, 0.999945},
                                             {0.01, 0.5, 0.5, 0.06376856085851985},
                                             {0.6, 40, 25, 0.392654023088264},
                                             {0.999, 8, 0.3, 0.7420940291235997},
                                             {0, 2, 5, 0},
                                             {1, 2, 5, 1}}) {
    EXPECT_NEAR(beta_probability(x, a, b), probability, 1e-12) << x;
    EXPECT_NEAR(beta_quantile(probability, a, b), x, 1e-11) << x;
  }
}

}  // namespace
}  // namespace muster
