#include "view/plan/plan_view.h"

#include <gmock/gmock.h>

#include "view/plan/plan_exports.h"

namespace muster {
namespace {

using testing::HasSubstr;

// Its spread is 1.5.
PlanView view_with_bound(double bound) {
  return {.request = {.datasets = {{"a", 10, 4}, {"b", 10, 4}}, .batch = 5, .gpus_per_node = 2},
          .plan = {{{1, 2}, {1, 3}}, bound},
          .method = "exact",
          .iters = 1};
}

TEST(PlanView, APlanThatIsNotProvenSaysHowMuchBetterOneCouldBe) {
  EXPECT_THAT(view_with_bound(1.25).warnings().at(0).message, HasSubstr("spread below 1.25000"));
  EXPECT_THAT(view_with_bound(1.5).warnings().at(0).message, HasSubstr("a smaller batch"));
  EXPECT_THAT(plan_as_json(view_with_bound(1.25)), HasSubstr(R"("spread_bound":1.25)"));
}

}  // namespace
}  // namespace muster
