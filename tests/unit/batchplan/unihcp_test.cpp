#include "batchplan/unihcp.h"

#include <gtest/gtest.h>

namespace muster::batchplan {
namespace {

Breakdown::Kind breakdown_of(const Request& request) {
  return std::get<Breakdown>(plan_as_unihcp(request, kUsualUpThreshold)).kind;
}

TEST(Unihcp, RaisesTheBatchUntilANodeIsFull) {
  // A share of 75 is 7.5 GPUs, which rounds to the even 8.
  const Plan plan =
      std::get<Plan>(plan_as_unihcp({.datasets = {{"a", 1000, 10, 0.1}}, .batch = 20}, 0.5));
  EXPECT_EQ(plan.allotments[0].gpus, 8);
  EXPECT_EQ(plan.allotments[0].per_gpu, 9);
  EXPECT_EQ(plan.allotments[0].loss_weight, 7.2);
}

TEST(Unihcp, ATieRoundsDownToEvenAndOverfillsTheGpu) {
  const Request request{.datasets = {{"a", 1000, 4}}, .batch = 10, .gpus_per_node = 2};
  const Plan plan = std::get<Plan>(plan_as_unihcp(request, 0.5));
  EXPECT_EQ(plan.allotments[0].gpus, 2);
  EXPECT_EQ(plan.allotments[0].per_gpu, 5);
}

TEST(Unihcp, SkipsTrialsThatChangeNothing) {
  // The small dataset earns its second GPU after 150 billion trials.
  const Request request{.datasets = {{"a", 100'000'000'000, 1}, {"b", 1, 1}},
                        .batch = 8,
                        .gpus_per_node = 2,
                        .max_gpus = 6};
  const Plan plan = std::get<Plan>(plan_as_unihcp(request, 0.5));
  EXPECT_EQ(plan.allotments[1].gpus, 2);
  EXPECT_TRUE(plan.allotments[0].capped);
}

TEST(Unihcp, TellsHowTheOriginalWouldFail) {
  using enum Breakdown::Kind;
  EXPECT_EQ(breakdown_of({.datasets = {{"a", 1000, 10}}, .batch = 20, .max_gpus = 3}), kNeverEnds);
  EXPECT_EQ(breakdown_of({.datasets = {{"a", 1000, 10}}, .batch = 80, .max_gpus = 8}),
            kDividesByZero);
  EXPECT_EQ(breakdown_of({.datasets = {{"a", 1000, 1}}, .batch = 1'000'000}), kOutOfRange);
}

TEST(Unihcp, DividesByZeroTooWhereOnlyCappedDatasetsHaveABatch) {
  // At a threshold of 1, the large one's second GPU comes only with its cap.
  const Request request{
      .datasets = {{"a", 1000, 1}, {"b", 1, 10}}, .batch = 2, .gpus_per_node = 3, .max_gpus = 2};
  const auto breakdown = std::get<Breakdown>(plan_as_unihcp(request, 1));
  EXPECT_EQ(breakdown.kind, Breakdown::Kind::kDividesByZero);
  EXPECT_FALSE(breakdown.last_trial.allotments[1].capped);
}

}  // namespace
}  // namespace muster::batchplan
