#include "view/results/order.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/digest.h"
#include "view/results/made_results.h"
#include "view/results/view.h"

namespace muster {
namespace {

using testing::ElementsAre;

Texts shown_order(const Texts& values, const Texts& listed = {}) {
  Results results;
  for (const std::string& value : values) add_task(results, "v=" + value, 0);
  Texts digests;
  for (const std::string& word : listed) digests.push_back(fmt::format("{:x}", digest(word)));
  if (!listed.empty()) take_listed_orders(results, {"order=v=" + join(digests, " ")});
  return texts_of(view_of(results, {}).results, "v");
}

TEST(Order, NumbersGoByTheirWorth) {
  EXPECT_THAT(shown_order({"0.01", "inf", "10", "1e-4", "-3", "9", "0.001"}),
              ElementsAre("-3", "1e-4", "0.001", "0.01", "9", "10", "inf"));
}

TEST(Order, NumbersComeBeforeListedWordsAndThoseBeforeOtherText) {
  EXPECT_THAT(shown_order({"c10", "large", "nan", "c9", "8", "small"}, {"small", "gone", "large"}),
              ElementsAre("8", "small", "large", "c9", "c10", "nan"));
}

TEST(Order, AListedNumberIsAWord) {
  EXPECT_THAT(shown_order({"3.10", "3.9"}, {"3.9", "3.10"}), ElementsAre("3.9", "3.10"));
}

TEST(Order, TwoSpellingsOfANumberDoNotMix) {
  const Results tasks =
      tasks_with({{"lr=0.1 n=2", 0}, {"lr=1e-1 n=2", 0}, {"lr=0.1 n=1", 0}, {"lr=1e-1 n=1", 0}});
  EXPECT_THAT(texts_of(view_of(tasks, {}).results, "id"), ElementsAre("3", "1", "4", "2"));
}

TEST(Order, GroupsGoByTheirKeysAndSortDecidesFirst) {
  const Results tasks =
      tasks_with({{"a=2 b=10", 1}, {"a=1 b=10", 1}, {"a=1 b=9", 1}, {"a=3 b=9", 0}});
  EXPECT_THAT(texts_of(view_of(tasks, given({"group-by=b,a"})).results, "a"),
              ElementsAre("1", "3", "1", "2"));
  EXPECT_THAT(texts_of(view_of(tasks, given({"sort=loss"})).results, "id"),
              ElementsAre("4", "3", "2", "1"));
}

TEST(Order, EachWritersCheckpointsStayAsTheyCame) {
  const Results tasks = tasks_with({{"lr=2 file=a n=1", 0},
                                    {"lr=1 file=b n=2", 0},
                                    {"lr=1 file=a n=1", 0},
                                    {"lr=1 file=b n=1", 0}});
  EXPECT_THAT(texts_of(view_of(tasks, {}).results, "id"), ElementsAre("4", "2", "3", "1"));
}

TEST(Order, ASearchGoesByTrial) {
  const Results tasks = tasks_with({{"lr=0.1 _muster.trial=10", 0}, {"lr=0.5 _muster.trial=9", 0}});
  EXPECT_THAT(texts_of(view_of(tasks, {}).results, "lr"), ElementsAre("0.5", "0.1"));
}

}  // namespace
}  // namespace muster
