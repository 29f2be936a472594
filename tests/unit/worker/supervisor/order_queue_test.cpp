#include "worker/supervisor/order_queue.h"

#include <sys/socket.h>

#include <array>

#include <gmock/gmock.h>

namespace muster {
namespace {

class LineupTest : public testing::Test {
 protected:
  LineupTest() {
    std::array<int, 2> ends{};
    EXPECT_EQ(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
    runner = Channel(os::Fd(ends[0]));
    supervisor = Channel(os::Fd(ends[1]));
  }

  std::vector<std::string> heard() {
    lineup.report_if_due();
    runner.receive();
    std::vector<std::string> lines;
    while (auto next = runner.take_line()) lines.push_back(std::move(*next));
    return lines;
  }

  Channel runner;
  Channel supervisor;
  OrderQueue lineup{supervisor};
};

TEST_F(LineupTest, RunnerHearsOnceHalfOfTheLineupIsUsed) {
  for (const TaskId task : {1, 2, 3, 4}) lineup.add({.task = task});
  EXPECT_EQ(lineup.begin_front().task, 1);
  EXPECT_EQ(lineup.begin_front().task, 2);
  EXPECT_THAT(heard(), testing::ElementsAre("began", "began"));
  EXPECT_FALSE(lineup.holds(2));
  EXPECT_TRUE(lineup.holds(4));
}

TEST_F(LineupTest, OneRefusalAlsoCoversOrdersOnTheirWay) {
  for (const TaskId task : {1, 2}) lineup.add({.task = task});
  lineup.decline();
  lineup.add({.task = 3});
  EXPECT_TRUE(lineup.empty());
  lineup.decline();
  EXPECT_THAT(heard(), testing::ElementsAre("declined"));

  lineup.reopen();
  lineup.add({.task = 3});
  EXPECT_TRUE(lineup.holds(3));
}

TEST_F(LineupTest, NothingIsDeclinedWhileNothingIsLinedUp) {
  lineup.decline();
  EXPECT_THAT(heard(), testing::IsEmpty());
  lineup.add({.task = 1});
  EXPECT_TRUE(lineup.holds(1));
}

}  // namespace
}  // namespace muster
