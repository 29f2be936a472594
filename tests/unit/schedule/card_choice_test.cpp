#include <gmock/gmock.h>

#include "schedule/explain.h"
#include "schedule/feasibility.h"
#include "schedule/scene.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Request only_on(std::vector<std::string> cards, Request request) {
  request.gpu.cards = std::move(cards);
  return request;
}

class NamedCards : public testing::Test, protected Scene {
 protected:
  NamedCards() {
    for (const Bytes total : {80_GiB, 24_GiB, 24_GiB}) add_gpu(total);
  }

  std::vector<std::string> cards_for(int tasks, const Request& request) {
    for (int i = 0; i < tasks; ++i) scheduler().enqueue(add_task(request));
    decisions = scheduler().decide(gpus);
    std::vector<std::string> cards;
    for (const Placement& placement : decisions.start)
      cards.push_back(placement.allocation.cards.at(0));
    return cards;
  }

  Decisions decisions;
};

TEST_F(NamedCards, AreTakenInTheirOrderAndNoOtherIs) {
  EXPECT_THAT(cards_for(3, only_on({"2", "1"}, whole_gpus(1))), ElementsAre("2", "1"));
  EXPECT_THAT(explain(decisions.waiting.at(0), campaign, capacity, gpus),
              HasSubstr("a free GPU (only GPU 1 or 2 will do)"));
}

TEST_F(NamedCards, AreSharedOnceNoneIsIdle) {
  EXPECT_THAT(cards_for(5, only_on({"2", "1"}, gpu_memory(10_GiB))),
              ElementsAre("2", "1", "2", "1"));
}

TEST_F(NamedCards, LeaveOtherCardsToLaterTasks) {
  cards_for(2, only_on({"1"}, whole_gpus(1)));
  EXPECT_THAT(cards_for(2, whole_gpus(1)), ElementsAre("0", "2"));
}

TEST_F(NamedCards, ServeATaskThatHasOverflowedAlthoughAnotherCardIsLarger) {
  Request request = only_on({"1"}, gpu_memory(10_GiB));
  request.gpu.overflows = kOverflowsUntilAlone;
  EXPECT_THAT(cards_for(1, request), ElementsAre("1"));
}

TEST_F(NamedCards, AloneCountTowardsWhatARunLacks) {
  capacity.cards = gpus.cards;
  EXPECT_FALSE(lack_for(only_on({"0"}, gpu_memory(40_GiB)), capacity));
  EXPECT_THAT(lack_for(only_on({"1"}, gpu_memory(40_GiB)), capacity).value().message,
              HasSubstr("more than 24 GiB"));
  EXPECT_THAT(lack_for(only_on({"1"}, whole_gpus(2)), capacity).value().message,
              HasSubstr("has 1 that will do"));
}

}  // namespace
}  // namespace muster
