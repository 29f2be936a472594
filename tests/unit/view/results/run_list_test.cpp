#include "view/results/run_list.h"

#include <gmock/gmock.h>

#include "view/results/made_results.h"
#include "view/text/table.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;

TEST(BestValue, IsNeverThatOfAFailedStaleOrDivergedTask) {
  Results tasks;
  add_task(tasks, "n=1", 1, State::kFailed);
  add_task(tasks, "n=2", 2).is_stale = true;
  EXPECT_FALSE(best_value_of(tasks, {}));
  add_task(tasks, "n=3", NAN);
  EXPECT_FALSE(best_value_of(tasks, {}));
  add_task(tasks, "n=4", 4);
  EXPECT_EQ(best_value_of(tasks, {}).value().value, 4);
}

TEST(BestValue, NeedsAGoal) {
  Results tasks = tasks_with({{"n=1", 1}});
  tasks.columns[tasks.find("loss").at(0)].goals[0] = std::nullopt;
  EXPECT_FALSE(best_value_of(tasks, {}));
}

TEST(BestValue, IsAMeanWhereTheCampaignGroups) {
  const Results tasks = tasks_with({{"lr=1 seed=0", 0}, {"lr=1 seed=1", 8}, {"lr=2 seed=0", 3}});
  EXPECT_EQ(best_value_of(tasks, {}).value().value, 0);
  EXPECT_EQ(best_value_of(tasks, given({"group-by=lr"}).as_defaults()).value().value, 3);
}

TEST(RunList, AnAgeHasItsLargestUnit) {
  EXPECT_EQ(age_text(-5s), "0s");
  EXPECT_EQ(age_text(119s), "1m");
  EXPECT_EQ(age_text(23h), "23h");
  EXPECT_EQ(age_text(400 * 24h), "400d");
}

TEST(RunList, FitsAnyWidthAndKeepsTextAsText) {
  const std::vector<ListedRun> runs = {
      {{.name = "a\nlong name of a campaign",
        .standing = RunSummary::Standing::kDone,
        .best = BestValue{.metric = "validation/accuracy", .value = 0.25},
        .note = "学习率 \x1b[2J" + std::string(100, 'x')},
       "/a/path/that/is/long/enough/to/be/cut/runs/sweep@2",
       3_GiB}};
  for (size_t width = 14; width < 250; ++width) {
    const std::string text = run_list_text(runs, {}, {.width = width});
    EXPECT_TRUE(fits_width(text, width)) << width << "\n" << text;
    EXPECT_THAT(text, HasSubstr("sweep@2"));
    EXPECT_THAT(text, HasSubstr("0.25"));
    EXPECT_THAT(text, Not(HasSubstr("\x1b")));
  }
}

}  // namespace
}  // namespace muster
