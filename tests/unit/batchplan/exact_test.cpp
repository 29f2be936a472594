#include "batchplan/exact.h"

#include <gmock/gmock.h>

#include "batchplan/requests.h"

namespace muster::batchplan {
namespace {

using testing::ElementsAre;

std::vector<std::string> shapes(const Plan& plan) {
  std::vector<std::string> texts;
  for (const Allotment& allotment : plan.allotments) {
    texts.push_back(fmt::format("{}x{}{}", allotment.gpus, allotment.per_gpu,
                                allotment.capped ? " capped" : ""));
  }
  return texts;
}

void expect_within_limits(const Request& request, const Plan& plan) {
  EXPECT_EQ(plan.total_gpus(), request.nodes.value() * request.gpus_per_node);
  EXPECT_GE(plan.total_batch(), request.batch);
  EXPECT_LE(plan.total_batch(), request.max_batch.value_or(INT64_MAX));
  for (size_t i = 0; i < request.datasets.size(); ++i) {
    const Allotment& allotment = plan.allotments.at(i);
    EXPECT_GE(std::min(allotment.gpus, allotment.per_gpu), 1);
    EXPECT_LE(allotment.per_gpu, request.datasets[i].max_per_gpu);
    EXPECT_LE(allotment.gpus, request.max_gpus.value_or(INT64_MAX));
  }
}

TEST(ExactPlan, AgreesWithBruteForce) {
  int possible = 0;
  for (int seed = 0; seed < rounds(3000); ++seed) {
    SCOPED_TRACE(seed);
    const Request request = random_request(seed);
    const std::optional<Plan> expected = BruteForce(request).best();
    const Answer answer = plan_exactly(request);
    ASSERT_FALSE(answer.gave_up);
    ASSERT_EQ(answer.plan.has_value(), expected.has_value());
    if (!expected) continue;
    ++possible;
    expect_within_limits(request, *answer.plan);
    EXPECT_FALSE(answer.plan->spread_bound);
    ASSERT_TRUE(spread_of(request, *answer.plan) == spread_of(request, *expected));
    ASSERT_EQ(answer.plan->total_batch(), expected->total_batch());
    for (size_t i = 0; i < request.datasets.size(); ++i) {
      ASSERT_EQ(answer.plan->allotments[i].capped, expected->allotments[i].capped);
    }
  }
  EXPECT_GT(possible, rounds(600));
}

TEST(ExactPlan, TakesTheFewestNodesThatReachTheSpread) {
  int reached = 0;
  for (int seed = 0; seed < rounds(300); ++seed) {
    SCOPED_TRACE(seed);
    Request request = random_request(seed);
    request.spread = 1.25;
    std::optional<Plan> expected;
    for (int64_t nodes = 1; !expected && nodes * request.gpus_per_node <= 9; ++nodes) {
      request.nodes = nodes;
      expected = BruteForce(request).best();
      if (expected && spread_of(request, *expected) > Fraction{5, 4}) expected.reset();
    }
    if (!expected) continue;
    ++reached;
    request.nodes.reset();
    const Plan plan = plan_exactly(request).plan.value();
    ASSERT_EQ(plan.total_gpus(), expected->total_gpus());
    ASSERT_TRUE(spread_of(request, plan) == spread_of(request, *expected));
  }
  EXPECT_GT(reached, rounds(50));
}

TEST(ExactPlan, ASearchThatIsCutShortGivesAValidPlanAndATrueBound) {
  int bounded = 0;
  for (int seed = 0; seed < rounds(1000); ++seed) {
    SCOPED_TRACE(seed);
    const Request request = random_request(seed);
    const std::optional<Plan> best = plan_exactly(request).plan;
    const Answer hasty = plan_exactly(request, 500 + seed % 40 * 500);
    if (!hasty.plan) {
      ASSERT_TRUE(hasty.gave_up || !best);
      continue;
    }
    expect_within_limits(request, *hasty.plan);
    const double least = spread_of(request, best.value())->value();
    if (hasty.plan->spread_bound) {
      ++bounded;
      ASSERT_LE(*hasty.plan->spread_bound, least * (1 + 1e-12));
    } else {
      ASSERT_EQ(spread_of(request, *hasty.plan)->value(), least);
      ASSERT_EQ(hasty.plan->total_batch(), best->total_batch());
    }
  }
  EXPECT_GT(bounded, rounds(50));
}

TEST(ExactPlan, ACapThatPushesAnotherDatasetOverCapsThatToo) {
  // The fair shares are 50, 25 and 25. Once the first stops at 10, the second would need 45.
  const Request request{.datasets = {{"a", 200, 5}, {"b", 100, 15}, {"c", 100, 100}},
                        .batch = 100,
                        .gpus_per_node = 5,
                        .max_gpus = 2};
  EXPECT_THAT(shapes(plan_exactly(request).plan.value()),
              ElementsAre("2x5 capped", "2x15 capped", "1x60"));
}

TEST(ExactPlan, AShareThatJustFitsIsNotCapped) {
  const Request request{
      .datasets = {{"a", 100, 5}, {"b", 100, 10}}, .batch = 20, .gpus_per_node = 3, .max_gpus = 2};
  EXPECT_THAT(shapes(plan_exactly(request).plan.value()), ElementsAre("2x5", "1x10"));
}

TEST(ExactPlan, TellsApartSpreadsThatDoublesCannot) {
  const Wide large = Wide{kLargestSize} * kMostGpus * kLargestPerGpu;
  EXPECT_TRUE((Fraction{large + 1, large} < Fraction{large, large - 1}));
  EXPECT_TRUE((Fraction{large * 3, large * 2} == Fraction{3, 2}));
}

TEST(ExactPlan, TheLargestAndSmallestSizesCanGoTogether) {
  const Request request{.datasets = {{"a", kLargestSize, kLargestPerGpu}, {"b", 1, kLargestPerGpu}},
                        .batch = 10,
                        .nodes = 1};
  EXPECT_THAT(shapes(plan_exactly(request).plan.value()), ElementsAre("7x1000000", "1x1"));
}

}  // namespace
}  // namespace muster::batchplan
