#include "search/evidence.h"

#include <gmock/gmock.h>

#include "search/spaces.h"

namespace muster::search {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(Evidence, LossesFarAboveAllOthersHaveDiverged) {
  const Trials trials{ended({0.9}, 1e9), ended({0.1}, 3), ended({0.5}, 1), ended({0.3}, 2),
                      ended({0.8}, 500)};
  const Evidence evidence = fresh_evidence(cube(1).dimensions, trials);
  EXPECT_THAT(evidence.losses, ElementsAre(1, 2, 3));
  EXPECT_THAT(evidence.diverged, ElementsAre(&trials[4], &trials[0]));
}

TEST(Evidence, ConvergingOnAnOptimumDoesNotMakeTheOthersDiverged) {
  const Trials trials{ended({0.9}, 0.16), ended({0.1}, 0.16), ended({0.5}, 0), ended({0.501}, 1e-6),
                      ended({0.498}, 4e-6)};
  EXPECT_THAT(fresh_evidence(cube(1).dimensions, trials).diverged, IsEmpty());
}

TEST(Evidence, TrialsCutShortRankByProgressAndThenByLoss) {
  const Trials trials{{{0.1}, Fate::kCutShort, kNan, 1},
                      {{0.2}, Fate::kCutShort, 5, 1},
                      {{0.3}, Fate::kCutShort, 4, 1},
                      {{0.4}, Fate::kCutShort, 9, 3}};
  EXPECT_THAT(fresh_evidence(cube(1).dimensions, trials).cut_short,
              ElementsAre(&trials[3], &trials[2], &trials[1], &trials[0]));
}

}  // namespace
}  // namespace muster::search
