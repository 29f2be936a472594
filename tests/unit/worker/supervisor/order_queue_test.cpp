#include "worker/supervisor/order_queue.h"

#include <sys/socket.h>

#include <array>

#include <gmock/gmock.h>

namespace muster {
namespace {

class OrderQueueTest : public testing::Test {
 protected:
  OrderQueueTest() {
    std::array<int, 2> ends{};
    EXPECT_EQ(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
    runner = Channel(os::Fd(ends[0]));
    supervisor = Channel(os::Fd(ends[1]));
  }

  std::vector<std::string> heard() {
    queue.report_if_due();
    runner.receive();
    std::vector<std::string> lines;
    while (auto next = runner.take_line()) lines.push_back(std::move(*next));
    return lines;
  }

  Channel runner;
  Channel supervisor;
  OrderQueue queue{supervisor};
};

TEST_F(OrderQueueTest, RunnerHearsOnceHalfOfTheQueueIsUsed) {
  for (const TaskId task : {1, 2, 3, 4}) queue.add({.task = task});
  EXPECT_EQ(queue.begin_front().task, 1);
  EXPECT_EQ(queue.begin_front().task, 2);
  EXPECT_THAT(heard(), testing::ElementsAre("began", "began"));
  EXPECT_FALSE(queue.holds(2));
  EXPECT_TRUE(queue.holds(4));
}

TEST_F(OrderQueueTest, OneRefusalAlsoCoversOrdersOnTheirWay) {
  for (const TaskId task : {1, 2}) queue.add({.task = task});
  queue.decline();
  queue.add({.task = 3});
  EXPECT_TRUE(queue.empty());
  queue.decline();
  EXPECT_THAT(heard(), testing::ElementsAre("declined"));

  queue.reopen();
  queue.add({.task = 3});
  EXPECT_TRUE(queue.holds(3));
}

TEST_F(OrderQueueTest, NothingIsDeclinedWhileNothingIsQueued) {
  queue.decline();
  EXPECT_THAT(heard(), testing::IsEmpty());
  queue.add({.task = 1});
  EXPECT_TRUE(queue.holds(1));
}

}  // namespace
}  // namespace muster
