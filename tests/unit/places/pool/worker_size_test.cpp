#include "places/pool/worker_size.h"

#include <gtest/gtest.h>

namespace muster {
namespace {

using namespace std::chrono_literals;

class SizeOfWorker : public testing::Test {
 protected:
  WorkerSize size() const {
    const JobTask sample{.orders = {order}};
    const SiteLimits limits{.of_job = [this](const Variables&) { return most; },
                            .cards_of_node = [](const Variables&) { return 4; },
                            .gives_whole_nodes = [this](const Variables&) { return is_whole; }};
    return size_of_worker({sample, companions, tasks}, wishes, {}, limits);
  }

  Order order;
  Request& task = order.start.allocation.request;
  std::vector<Request> companions;
  int64_t tasks = 1000;
  WorkerWishes wishes;
  JobLimits most{.cpus = 64};
  bool is_whole = false;
};

TEST_F(SizeOfWorker, IsNoMoreThanTheWorkOrTheSiteAllows) {
  EXPECT_EQ(size().request.cpus, 8);
  tasks = 3;
  EXPECT_EQ(size().request.cpus, 3);
  task.memory = 10_GiB;
  most.memory = 25_GiB;
  EXPECT_EQ(size().request.cpus, 2);
  EXPECT_EQ(size().request.memory, 20_GiB);
}

TEST_F(SizeOfWorker, IsOneTasksWhereTheNodesAreUnknown) {
  most = {};
  task.cpus = 2;
  EXPECT_EQ(size().request.cpus, 2);
}

TEST_F(SizeOfWorker, HasCpusForAllThatShareItsCardsAndForTheirFollower) {
  task = {.cpus = 2, .gpu = {.count = 1, .share = {Share::kUnitsPerCard / 3}}};
  companions = {{.cpus = 4}};
  wishes.gpus = 2;
  EXPECT_EQ(size().lanes, 6);
  EXPECT_EQ(size().request.cpus, 16);
  EXPECT_EQ(size().request.gpu.count, 2);
}

TEST_F(SizeOfWorker, HasAllCardsOfAWholeNodeButOnlyForTasksThatWantOne) {
  is_whole = true;
  EXPECT_EQ(size().request.gpu.count, 0);
  EXPECT_EQ(size().lanes, 64);
  task.gpu = {.count = 1, .share = Share::whole()};
  EXPECT_EQ(size().request.gpu.count, 4);
  EXPECT_EQ(size().lanes, 4);
}

TEST_F(SizeOfWorker, IsNeverLessThanOneTasks) {
  task = {.cpus = 4, .memory = 8_GiB, .gpu = {.count = 2, .share = Share::whole()}};
  order.time_limit = 3h;
  wishes = {.cpus = 1, .gpus = 0, .memory = 1_GiB, .time = 1h};
  EXPECT_TRUE(promises_room(size().request, task));
  EXPECT_GE(size().time, 3h);
  order.saves.emplace();
  EXPECT_EQ(size().time, 1h);
}

TEST_F(SizeOfWorker, HasTimeForSeveralTasksWithinTheSitesLimit) {
  EXPECT_EQ(size().time, std::nullopt);
  order.time_limit = 1min;
  EXPECT_EQ(size().time, 1h);
  order.time_limit = 10h;
  most.time = 24h;
  EXPECT_EQ(size().time, 24h);
}

}  // namespace
}  // namespace muster
