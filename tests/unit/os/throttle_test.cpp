#include "os/throttle.h"

#include <gtest/gtest.h>

namespace muster::os {
namespace {

using namespace std::chrono_literals;

TEST(Throttle, PausesInProportionButNotForHoursAfterASuspension) {
  Throttle looks(10);
  looks.spent(2s);
  EXPECT_EQ(looks.pause(), 20s);
  looks.spent(1h);
  EXPECT_EQ(looks.pause(), 10min);
}

}  // namespace
}  // namespace muster::os
