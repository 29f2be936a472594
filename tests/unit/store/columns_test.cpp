#include "store/columns.h"

#include <gmock/gmock.h>

#include "model/campaign.h"

namespace muster::columns {
namespace {

std::string of_format_1(const std::string& name, const std::string& goal) {
  return R"([{"name":")" + name + R"(","pattern":".+","json":"","file":"","unit":"",)" +
         R"("reduce":"last","goal":")" + goal + R"(","spans_attempts":false}])";
}

TEST(Columns, MetricsOfFormat1NeedNotBeReadAgain) {
  const auto [stored, today] = digests_of_metric_specs(of_format_1("acc", "max"));
  EXPECT_EQ(static_cast<int64_t>(stored), -8313475185993330098);  // As that release wrote it.
  EXPECT_EQ(today, digest_of({{.name = "acc", .pattern = ".+", .goal = Goal::kMax}}));
}

TEST(Columns, AGoalThatFormat1MayHaveGuessedIsNotBelieved) {
  const auto goal = [](const std::string& name, const std::string& stored) {
    return decode_metric_specs(of_format_1(name, stored)).front().goal;
  };
  EXPECT_EQ(goal("loss", "min"), Goal::kMin);
  EXPECT_EQ(goal("exact_match", "min"), std::nullopt);
  EXPECT_EQ(goal("mine", "min"), std::nullopt);
}

}  // namespace
}  // namespace muster::columns
