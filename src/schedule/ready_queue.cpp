#include "schedule/ready_queue.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "schedule/forecast/ranks.h"

namespace muster {
namespace {

constexpr double kSizeRatio = 1.2;  // From one class of sizes to the next.

}  // namespace

ReadyQueue::ReadyQueue(const Campaign& campaign, const Forecast* forecast)
    : campaign_(campaign), forecast_(forecast), feeds_stop_(campaign.steps.size()) {
  for (const Step& step : campaign.steps) {
    if (step.stop && step.stop->judge) feeds_stop_[*step.stop->judge] = true;
  }
}

bool ReadyQueue::catch_up() {
  if (forecast_ == nullptr ||
      std::exchange(revision_, forecast_->revision()) == forecast_->revision())
    return false;
  const bool was_ranked = std::exchange(is_ranked_, forecast_->has_ranks());
  if (size_ > kMostRanked && !was_ranked && !is_ranked_) return true;
  heads_.clear();
  lane_of_head_.clear();
  size_ = 0;
  for (const auto& [key, lane] : std::exchange(lanes_, {})) {
    for (const TaskIndex task : lane) add(task);
  }
  return true;
}

// Sorting a very long queue by size would take longer than it gains.
ReadyQueue::LaneKey ReadyQueue::key_of(TaskIndex task) const {
  const KindIndex kind = campaign_.tasks[task].kind;
  if (forecast_ == nullptr || campaign_.kinds[kind].request.gpu.profile == 0 || size_ > kMostRanked)
    return {kind, 0};
  const auto bytes = static_cast<double>(forecast_->gpu_need_of(task).peak.count);
  return {kind, static_cast<int>(std::log1p(bytes) / std::log(kSizeRatio))};
}

void ReadyQueue::add(TaskIndex task) {
  ++size_;
  const LaneKey key = key_of(task);
  Lane& lane = lanes_[key];
  const bool is_head = lane.empty() || comes_later()(lane.front(), task);
  if (is_head) hide_head(lane);
  lane.push_back(task);
  std::ranges::push_heap(lane, comes_later());
  if (is_head) show_head(key, lane);
}

void ReadyQueue::remove(TaskIndex head, TaskIndex task) {
  --size_;
  const LaneKey key = lane_of_head_.at(head);
  Lane& lane = lanes_.at(key);
  hide_head(lane);
  if (task == head) {
    std::ranges::pop_heap(lane, comes_later());
    lane.pop_back();
  } else {
    std::erase(lane, task);
    std::ranges::make_heap(lane, comes_later());
  }
  show_head(key, lane);
}

void ReadyQueue::remove_if(const std::function<bool(TaskIndex)>& unwanted) {
  heads_.clear();
  lane_of_head_.clear();
  for (auto& [key, lane] : lanes_) {
    size_ -= std::erase_if(lane, unwanted);
    std::ranges::make_heap(lane, comes_later());
    show_head(key, lane);
  }
}

Turn ReadyQueue::turn_of(TaskIndex task) const {
  const Kind& kind = campaign_.kind_of(campaign_.tasks[task]);
  return {kind.priority, feeds_stop_[kind.step], rank_of(task), task};
}

std::optional<TaskIndex> ReadyQueue::first_in_lane(
    TaskIndex head, const std::function<bool(TaskIndex)>& will_do) const {
  std::optional<TaskIndex> first;
  for (const TaskIndex task : lanes_.at(lane_of_head_.at(head))) {
    if ((!first || comes_later()(*first, task)) && will_do(task)) first = task;
  }
  return first;
}

void ReadyQueue::show_head(const LaneKey& key, const Lane& lane) {
  if (lane.empty()) return;
  heads_.insert(turn_of(lane.front()));
  lane_of_head_[lane.front()] = key;
}

void ReadyQueue::hide_head(const Lane& lane) {
  if (lane.empty()) return;
  heads_.erase(turn_of(lane.front()));
  lane_of_head_.erase(lane.front());
}

}  // namespace muster
