// What a campaign's tasks are expected to take, by what like tasks took in this launch and earlier
// ones: their time, and their part of a card. From the times follows their order.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "model/campaign.h"
#include "schedule/forecast/predictor.h"

namespace muster {

// What is kept from launch to launch of the tasks that run one command.
struct Experience {
  std::vector<Observation> seconds;
  std::vector<Observation> gpu_bytes;
  std::vector<Observation> gpu_percent;
};

class Forecast {
 public:
  // The number is a Step::command_number or a GpuRequest::profile.
  using Recall = std::function<Experience(uint64_t number)>;
  using Keep = std::function<void(uint64_t number, const Experience&)>;

  // `campaign` must outlive this. Tasks that run one at a time are left in the file's order.
  Forecast(const Campaign& campaign, const Capacity& capacity, Recall recall = nullptr);

  void recall_time(StepIndex step, const Params& params, Duration time);  // Of an earlier launch.
  void note_time(TaskIndex task, Duration time);                          // Of a success.
  void note_gpu(TaskIndex task, const GpuProfile& seen);
  void keep(const Keep& keep);  // What is new since the last call, and of use to a later launch.
  bool has_unkept() const { return !unkept_.empty(); }

  // The answers below change only here, and then the revision grows.
  void revise();
  uint64_t revision() const { return revision_; }

  struct Time {
    Duration typical;
    Duration ample;
  };
  std::optional<Time> time_of(TaskIndex task) const;
  std::optional<Time> time_of(StepIndex step, const Params& params) const;
  // For `gpu_memory: auto`.
  GpuNeed gpu_need_of(TaskIndex task) const;
  GpuNeed gpu_need_of(const Kind& kind, const Params& params) const;

  // Tasks of a higher rank begin longer chains of work. All are equal while nothing is known.
  int rank_of(TaskIndex task) const;
  bool has_ranks() const { return !ranks_.empty(); }

 private:
  struct Family {
    Predictor seconds;
    Predictor gpu_bytes;
    Predictor gpu_percent;
    bool is_surprised = false;  // A task has taken more memory than was allowed for.
    bool has_long_tasks = false;
    int64_t quick_tasks = 0;
  };

  uint64_t gpu_number_of(const Kind& kind) const;
  Family& family(uint64_t number);
  void rank_tasks();

  const Campaign& campaign_;
  int cards_;
  bool may_reorder_;
  Recall recall_;
  std::map<uint64_t, Family> families_;
  std::vector<uint64_t> step_numbers_;
  std::set<uint64_t> unkept_;
  size_t known_kinds_ = 0;
  bool has_news_ = false;
  uint64_t revision_ = 0;
  std::vector<uint8_t> ranks_;       // By task.
  std::vector<uint8_t> step_ranks_;  // For the tasks that have been added since.
};

}  // namespace muster
