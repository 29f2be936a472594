#include "batchplan/obstacle.h"

#include <sstream>

#include <gmock/gmock.h>

#include "batchplan/exact.h"
#include "batchplan/requests.h"

namespace muster::batchplan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Does what a user would: "--batch 80 --nodes 2 without --max-gpus and --max-batch".
Request changed_by(Request request, const std::string& remedy) {
  std::istringstream words(remedy);
  bool is_dropping = false;
  for (std::string word; words >> word;) {
    is_dropping = is_dropping || word == "without";
    double value = 0;
    if (!is_dropping) words >> value;
    const auto count = is_dropping ? std::nullopt : std::optional(static_cast<int64_t>(value));
    if (word == "--batch") request.batch = count.value();
    if (word == "--nodes") request.nodes = count;
    if (word == "--max-gpus") request.max_gpus = count;
    if (word == "--max-batch") request.max_batch = count;
    if (word == "--spread") request.spread = value;
  }
  return request;
}

TEST(Obstacle, EveryRemedyWorks) {
  int refused = 0;
  for (int seed = 0; seed < rounds(300); ++seed) {
    Request request = random_request(seed);
    if (seed % 2 == 0 && (request.max_gpus || request.max_batch)) request.nodes.reset();
    if (plan_exactly(request).plan) continue;
    ++refused;
    const Obstacle obstacle = find_obstacle(request);
    SCOPED_TRACE(fmt::format("{}: {}", seed, obstacle.reason));
    EXPECT_FALSE(obstacle.remedies.empty());
    for (const std::string& remedy : obstacle.remedies) {
      EXPECT_TRUE(plan_exactly(changed_by(request, remedy)).plan) << remedy;
    }
  }
  EXPECT_GT(refused, rounds(100));
}

TEST(Obstacle, MemoryBindsAndTheRemediesAreTheNearest) {
  const Obstacle obstacle =
      find_obstacle({.datasets = {{"a", 100, 10}, {"b", 100, 4}}, .batch = 200, .nodes = 1});
  EXPECT_THAT(obstacle.reason, HasSubstr("within max_per_gpu a batch of 200 needs 21"));
  EXPECT_THAT(obstacle.remedies, ElementsAre("--nodes 3", "--batch 74"));
}

TEST(Obstacle, ABatchThatDoesNotDivide) {
  const Obstacle obstacle =
      find_obstacle({.datasets = {{"a", 100, 10}}, .batch = 20, .nodes = 1, .max_batch = 22});
  EXPECT_THAT(obstacle.reason, HasSubstr("--max-batch 22 is too tight"));
  EXPECT_THAT(obstacle.remedies, ElementsAre("--max-batch 24", "--batch 16"));
}

TEST(Obstacle, ASpreadThatNeedsALargerBatch) {
  const Obstacle obstacle = find_obstacle({.datasets = {{"a", 1000, 64}, {"b", 10, 64}},
                                           .batch = 20,
                                           .gpus_per_node = 2,
                                           .max_batch = 51});
  EXPECT_EQ(obstacle.reason, "no plan reaches a spread of 1.05 with --max-batch 51");
  EXPECT_THAT(obstacle.remedies, ElementsAre("--nodes 1 --spread 2", "--max-batch 97"));
}

}  // namespace
}  // namespace muster::batchplan
