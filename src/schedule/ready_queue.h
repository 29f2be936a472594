// The tasks that are ready, in lanes of those that ask for the same.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "model/campaign.h"
#include "schedule/forecast/forecast.h"

namespace muster {

// A task's place in the order.
struct Turn {
  int priority = 0;
  bool feeds_stop = false;
  int rank = 0;  // As in Forecast.
  TaskIndex task = 0;

  bool operator<(const Turn& other) const {
    return std::tie(other.priority, other.feeds_stop, other.rank, task) <
           std::tie(priority, feeds_stop, rank, other.task);
  }
};

class ReadyQueue {
 public:
  // Both must outlive this. `forecast` may be null.
  ReadyQueue(const Campaign& campaign, const Forecast* forecast);

  // Call first after the forecast may have been revised. Gives whether it has been.
  bool catch_up();

  void add(TaskIndex task);
  void remove(TaskIndex head, TaskIndex task);  // `head` is the first of the task's lane.
  void remove_if(const std::function<bool(TaskIndex)>& unwanted);

  Turn turn_of(TaskIndex task) const;
  bool feeds_stop(StepIndex step) const { return feeds_stop_[step]; }

  const std::set<Turn>& heads() const { return heads_; }  // The first of each lane.
  size_t lane_size(TaskIndex head) const { return lanes_.at(lane_of_head_.at(head)).size(); }
  // The first in turn of those in the lane that will do. Takes time in proportion to the lane.
  std::optional<TaskIndex> first_in_lane(TaskIndex head,
                                         const std::function<bool(TaskIndex)>& will_do) const;

 private:
  // A kind, and for `gpu_memory: auto` a class of sizes.
  using LaneKey = std::pair<KindIndex, int>;
  using Lane = std::vector<TaskIndex>;  // A heap.

  LaneKey key_of(TaskIndex task) const;
  auto comes_later() const {
    return [this](TaskIndex a, TaskIndex b) {
      return std::pair(rank_of(b), a) > std::pair(rank_of(a), b);
    };
  }
  int rank_of(TaskIndex task) const { return forecast_ != nullptr ? forecast_->rank_of(task) : 0; }
  void show_head(const LaneKey& key, const Lane& lane);
  void hide_head(const Lane& lane);

  const Campaign& campaign_;
  const Forecast* forecast_;
  uint64_t revision_ = 0;
  bool is_ranked_ = false;
  size_t size_ = 0;
  std::vector<bool> feeds_stop_;  // By step.
  std::map<LaneKey, Lane> lanes_;
  std::set<Turn> heads_;
  std::map<TaskIndex, LaneKey> lane_of_head_;
};

}  // namespace muster
