#include "schedule/companions.h"

#include <gmock/gmock.h>

namespace muster {
namespace {

// The names of the steps that accompany `step`.
std::vector<std::string> companions_of(StepIndex step, const Campaign& campaign) {
  const Companions companions(campaign);
  std::vector<std::string> names;
  for (StepIndex other = 0; other < campaign.steps.size(); ++other) {
    if (companions.accompanies(other, step)) names.push_back(campaign.steps[other].name);
  }
  return names;
}

TEST(Companions, OfAServerAreItsClientsWhatComesAfterThemAndWhatThoseNeed) {
  Campaign campaign;
  campaign.steps = {{.name = "download"},
                    {.name = "server", .needs = {{0, Until::kDone}}},
                    {.name = "prepare", .needs = {{0, Until::kDone}}},
                    {.name = "client", .needs = {{1, Until::kStarted}, {2, Until::kDone}}},
                    {.name = "finish", .needs = {{3, Until::kEnded}}},
                    {.name = "report", .needs = {{1, Until::kDone}}}};
  EXPECT_THAT(companions_of(1, campaign), testing::ElementsAre("prepare", "client", "finish"));
  EXPECT_FALSE(Companions(campaign).is_open_ended(3));
}

TEST(Companions, OfATrainingAreOnlyTheFollowersThatCanStopIt) {
  Campaign campaign;
  campaign.steps = {{.name = "train", .stop = StopRule{.judge = 2}},
                    {.name = "plot", .needs = {{0, Until::kNothing}}},
                    {.name = "score", .needs = {{0, Until::kNothing}}}};
  EXPECT_THAT(companions_of(0, campaign), testing::ElementsAre("score"));
}

}  // namespace
}  // namespace muster
