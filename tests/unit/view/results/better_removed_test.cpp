#include "view/results/better_removed.h"

#include <gmock/gmock.h>

#include "view/results/made_results.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::vector<TaskId>> ids_told(const Results& tasks, Texts options = {}) {
  options.emplace_back("best=loss");
  std::vector<std::vector<TaskId>> ids;
  for (const BetterRemoved& one : better_removed(tasks, given(options))) ids.push_back(one.ids);
  return ids;
}

TEST(BetterRemoved, OnlyOneThatFinishedAndWasBetterIsToldOf) {
  Results tasks = tasks_with({{"lr=1", 5}});
  add_task(tasks, "lr=2", 5).is_removed = true;
  add_task(tasks, "lr=3", 0, State::kFailed).is_removed = true;
  add_task(tasks, "lr=4", NAN).is_removed = true;
  EXPECT_THAT(ids_told(tasks), IsEmpty());
  add_task(tasks, "lr=5", 4.9999999).is_removed = true;
  EXPECT_EQ(
      better_removed(tasks, given({"best=loss"})).at(0).sentence,
      "task 5 (lr=5), which the campaign no longer has, was better: loss 4.9999999 against 5");
}

TEST(BetterRemoved, GroupsGoByTheirMeansAndALuckySeedIsNoGroup) {
  Results tasks = tasks_with({{"lr=1 seed=0", 4}, {"lr=1 seed=1", 4}});
  for (const auto& [params, loss] :
       {std::pair("lr=1 seed=2", 0), {"lr=2 seed=0", 1}, {"lr=2 seed=1", 9}})
    add_task(tasks, params, loss).is_removed = true;
  EXPECT_THAT(ids_told(tasks), ElementsAre(ElementsAre(3)));
  EXPECT_THAT(ids_told(tasks, {"group-by=lr"}), IsEmpty());
  for (const char* params : {"lr=3 seed=0", "lr=3 seed=1"})
    add_task(tasks, params, 3).is_removed = true;
  EXPECT_THAT(ids_told(tasks, {"group-by=lr"}), ElementsAre(ElementsAre(6, 7)));
}

TEST(BetterRemoved, WithPerEachHasItsOwnRival) {
  Results tasks = tasks_with({{"m=a lr=1", 1}, {"m=b lr=1", 5}});
  for (const char* params : {"m=a lr=2", "m=b lr=2", "m=c lr=2"})
    add_task(tasks, params, 3).is_removed = true;
  EXPECT_THAT(ids_told(tasks), IsEmpty());
  EXPECT_THAT(ids_told(tasks, {"per=m"}), ElementsAre(ElementsAre(4)));
}

}  // namespace
}  // namespace muster
