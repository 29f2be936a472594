#include "exec/order_line.h"

#include <sys/socket.h>

#include <array>

#include <gmock/gmock.h>

namespace muster {
namespace {

class OrderLineTest : public testing::Test {
 protected:
  OrderLineTest() {
    std::array<int, 2> ends{};
    EXPECT_EQ(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
    runner = Channel(os::Fd(ends[0]));
    supervisor = Channel(os::Fd(ends[1]));
  }

  std::vector<std::string> heard() {
    line.report_if_due();
    runner.receive();
    std::vector<std::string> lines;
    while (auto next = runner.take_line()) lines.push_back(std::move(*next));
    return lines;
  }

  Channel runner;
  Channel supervisor;
  OrderLine line{supervisor};
};

TEST_F(OrderLineTest, RunnerHearsOnceHalfOfTheLineIsUsed) {
  for (const TaskId task : {1, 2, 3, 4}) line.add({.task = task});
  EXPECT_EQ(line.begin_front().task, 1);
  EXPECT_EQ(line.begin_front().task, 2);
  EXPECT_THAT(heard(), testing::ElementsAre("began", "began"));
  EXPECT_FALSE(line.holds(2));
  EXPECT_TRUE(line.holds(4));
}

TEST_F(OrderLineTest, OneRefusalAlsoCoversOrdersOnTheirWay) {
  for (const TaskId task : {1, 2}) line.add({.task = task});
  line.decline();
  line.add({.task = 3});
  EXPECT_TRUE(line.empty());
  line.decline();
  EXPECT_THAT(heard(), testing::ElementsAre("declined"));

  line.reopen();
  line.add({.task = 3});
  EXPECT_TRUE(line.holds(3));
}

TEST_F(OrderLineTest, NothingIsDeclinedWhileNothingIsLinedUp) {
  line.decline();
  EXPECT_THAT(heard(), testing::IsEmpty());
  line.add({.task = 1});
  EXPECT_TRUE(line.holds(1));
}

}  // namespace
}  // namespace muster
