// Random campaigns on random machines. The rules are checked on the record, without the scheduler's
// own arithmetic.
#include "schedule/simulation.h"

#include <algorithm>
#include <random>
#include <set>

#include <gtest/gtest.h>

namespace muster {
namespace {

constexpr int kLongestJob = 20;

class RandomCampaign : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    random_.seed(GetParam());
    scene_.capacity = {.cpus = 4 + below(12), .memory = 64_GiB};
    if (below(3) == 0) scene_.capacity.tasks = 2 + below(6);
    if (below(3) == 0) scene_.campaign.steps[1].max_parallel = 1 + below(3);
    for (int cards = 2 + below(4); cards > 0; --cards)
      scene_.add_gpu(below(2) == 0 ? 16_GiB : 40_GiB);
    Card& crowded = scene_.add_gpu(24_GiB);
    crowded.has_strangers = true;
    crowded.outside_memory = 10_GiB;

    for (TaskIndex task = 0; task < 200; ++task) {
      scene_.add_task(any_request(), !has_long_queues() && below(8) == 0 ? 1 : 0, below(2));
      Job& job = jobs_.emplace_back(Job{.duration = 1.0 + below(kLongestJob)});
      if (task == 0 || below(4) != 0) continue;
      job.after = below(static_cast<int>(task));
      job.delay = 1 + below(kLongestJob);
    }
    records_ = simulate(scene_, jobs_);
  }

  const Kind& kind_of(TaskIndex task) const {
    return scene_.campaign.kind_of(scene_.campaign.tasks[task]);
  }

  // Half of the campaigns have few kinds of task, and so many of each.
  static bool has_long_queues() { return GetParam() % 2 == 1; }

  // When the last of the next `count` tasks started, of those between `from` and `to`.
  double after_starts(size_t count, double from, double to) const {
    std::multiset<double> starts;
    for (const Record& record : records_) {
      if (record.start >= from && record.start < to) starts.insert(record.start);
    }
    for (auto start = starts.begin(); start != starts.end() && count-- > 0; ++start) from = *start;
    return from;
  }

  std::vector<TaskIndex> running_at(double time) const {
    std::vector<TaskIndex> running;
    for (TaskIndex task = 0; task < records_.size(); ++task) {
      if (records_[task].start <= time && time < records_[task].end) running.push_back(task);
    }
    return running;
  }

  void expect_machine_holds(const std::vector<TaskIndex>& running) const {
    int cpus = 0;
    int of_second_step = 0;
    Bytes memory;
    for (const TaskIndex task : running) {
      const Request& request = kind_of(task).request;
      cpus += request.cpus;
      memory += request.memory;
      of_second_step += static_cast<int>(kind_of(task).step);
      EXPECT_TRUE(!request.exclusive || running.size() == 1);
      EXPECT_EQ(std::set(records_[task].cards.begin(), records_[task].cards.end()).size(),
                request.gpu.count);
    }
    EXPECT_LE(cpus, scene_.capacity.cpus);
    EXPECT_LE(memory, scene_.capacity.memory);
    EXPECT_LE(running.size(), scene_.capacity.tasks.value_or(INT32_MAX));
    EXPECT_LE(of_second_step, scene_.campaign.steps[1].max_parallel.value_or(INT32_MAX));
  }

  void expect_card_holds(const Card& card, std::vector<TaskIndex> running) const {
    std::erase_if(running, [&](TaskIndex task) {
      return std::ranges::count(records_[task].cards, card.id) == 0;
    });
    int64_t share = 0;
    Bytes memory = card.outside_memory;
    for (const TaskIndex task : running) {
      const GpuRequest& request = kind_of(task).request.gpu;
      share += request.share.units;
      memory += request.memory;
      EXPECT_TRUE(!request.is_whole() || (running.size() == 1 && !card.has_strangers));
    }
    EXPECT_LE(share, Share::kUnitsPerCard);
    EXPECT_LE(memory, card.total);
  }

  Scene scene_;
  std::vector<Record> records_;

 private:
  int below(int limit) { return static_cast<int>(random_() % limit); }

  Request any_request() {
    Request request;
    switch (below(6)) {
      case 0: request = whole_gpus(1 + below(2)); break;
      case 1: request = gpu_share(1 + below(3), 7); break;
      case 2: request = gpu_share(1, 2 + below(3)); break;
      case 3: request = gpu_memory({(2 + 4 * below(4)) * (1_GiB).count}); break;
      default: request.exclusive = below(25) == 0;
    }
    if (has_long_queues()) return request;
    request.cpus = 1 + below(4) / 3 * 3;
    request.memory = {below(3) * (20_GiB).count};
    return request;
  }

  std::mt19937 random_;
  std::vector<Job> jobs_;
};

TEST_P(RandomCampaign, NothingIsEverOverbooked) {
  for (const Record& record : records_) {
    const std::vector<TaskIndex> running = running_at(record.start);
    expect_machine_holds(running);
    for (const Card& card : scene_.gpus.cards) expect_card_holds(card, running);
  }
}

// Once no waiting task is before it, a task waits for what is running, and for one round of those
// that pass it meanwhile. In a long queue for GPUs it first lets three tasks a card go by.
TEST_P(RandomCampaign, NoTaskIsStarved) {
  for (TaskIndex task = 0; task < records_.size(); ++task) {
    const Record& record = records_[task];
    ASSERT_GE(record.start, record.ready) << "task " << task << " never started";
    double first_since = record.ready;
    for (TaskIndex other = 0; other < records_.size(); ++other) {
      const bool is_before =
          std::pair(-kind_of(other).priority, other) < std::pair(-kind_of(task).priority, task);
      if (is_before && records_[other].ready <= record.start)
        first_since = std::max(first_since, records_[other].start);
    }
    if (has_long_queues() && kind_of(task).request.gpu.is_wanted()) {
      first_since = after_starts(3 * scene_.gpus.cards.size(), first_since, record.start);
    }
    EXPECT_LE(record.start - first_since, 2 * kLongestJob) << "task " << task;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomCampaign, testing::Range(0, 40));

}  // namespace
}  // namespace muster
