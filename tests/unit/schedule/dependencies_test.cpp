#include "schedule/dependencies.h"

#include <gmock/gmock.h>

namespace muster {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Verdict = Readiness::Verdict;

// Tasks 2 and 3 wait for tasks 0 and 1.
Campaign two_after_two(Until until) {
  Campaign campaign;
  campaign.gates = {{.until = until, .members = {0, 1}}};
  campaign.tasks = {{}, {}, {.gates = {0}}, {.gates = {0}}};
  return campaign;
}

std::vector<TaskIndex> bring(Campaign& campaign, Dependencies& dependencies, TaskIndex task,
                             State state) {
  campaign.tasks[task].progress = {.state = state, .attempts = 1};
  return dependencies.update(task);
}

TEST(Dependencies, AFailureThatIsTakenBackIsWaitedForAgain) {
  Campaign campaign = two_after_two(Until::kDone);
  Dependencies dependencies(campaign);
  bring(campaign, dependencies, 0, State::kFailed);
  bring(campaign, dependencies, 1, State::kDone);
  ASSERT_TRUE(dependencies.can_take_back(0));
  bring(campaign, dependencies, 0, State::kPending);
  EXPECT_THAT(dependencies.take_back(0), ElementsAre(2, 3));
  EXPECT_EQ(dependencies.readiness(2).verdict, Verdict::kWaiting);
  EXPECT_THAT(bring(campaign, dependencies, 0, State::kDone), ElementsAre(2, 3));
  EXPECT_EQ(dependencies.readiness(2).verdict, Verdict::kReady);
}

TEST(Dependencies, AFailureCannotBeTakenBackOnceOthersHaveGoneOnFromIt) {
  Campaign campaign = two_after_two(Until::kEnded);
  Dependencies dependencies(campaign);
  bring(campaign, dependencies, 0, State::kFailed);
  EXPECT_TRUE(dependencies.can_take_back(0));
  bring(campaign, dependencies, 1, State::kDone);
  EXPECT_FALSE(dependencies.can_take_back(0));
}

TEST(Dependencies, AFanInOpensWithItsLastMember) {
  Campaign campaign = two_after_two(Until::kDone);
  Dependencies dependencies(campaign);
  EXPECT_THAT(bring(campaign, dependencies, 0, State::kDone), IsEmpty());
  EXPECT_THAT(dependencies.update(0), IsEmpty());
  EXPECT_EQ(dependencies.readiness(2).verdict, Verdict::kWaiting);
  EXPECT_THAT(bring(campaign, dependencies, 1, State::kStopped), ElementsAre(2, 3));
  EXPECT_EQ(dependencies.readiness(2).verdict, Verdict::kReady);
}

TEST(Dependencies, OneFailureDoomsTheWaitersAtOnce) {
  Campaign campaign = two_after_two(Until::kDone);
  Dependencies dependencies(campaign);
  EXPECT_THAT(bring(campaign, dependencies, 1, State::kFailed), ElementsAre(2, 3));
  EXPECT_EQ(dependencies.readiness(3).verdict, Verdict::kDoomed);
  EXPECT_EQ(dependencies.readiness(3).culprit, 1);
}

TEST(Dependencies, EndedTakesFailuresToo) {
  Campaign campaign = two_after_two(Until::kEnded);
  campaign.tasks[0].progress.state = State::kSkipped;
  Dependencies dependencies(campaign);
  bring(campaign, dependencies, 1, State::kFailed);
  EXPECT_EQ(dependencies.readiness(2).verdict, Verdict::kReady);
}

TEST(Dependencies, StartedStaysTrueThroughARetry) {
  Campaign campaign = two_after_two(Until::kStarted);
  Dependencies dependencies(campaign);
  bring(campaign, dependencies, 0, State::kRunning);
  bring(campaign, dependencies, 0, State::kPending);
  EXPECT_THAT(bring(campaign, dependencies, 1, State::kRunning), ElementsAre(2, 3));
}

}  // namespace
}  // namespace muster
