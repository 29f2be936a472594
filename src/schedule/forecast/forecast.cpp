#include "schedule/forecast/forecast.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "schedule/forecast/ranks.h"

namespace muster {
namespace {

constexpr double kTimeNoise = 0.1;
constexpr double kMemoryNoise = 0.03;
constexpr double kLoadNoise = 0.15;

constexpr Duration kLongTask = std::chrono::milliseconds(500);  // Its place in the order matters.
constexpr Duration kQuickEnd = std::chrono::milliseconds(100);
constexpr int64_t kQuickTasksPerNoted = 64;
constexpr double kLongestTime = 3e9;  // Seconds.
constexpr double kLargestPeak = 1e15;

constexpr size_t kEnoughTasks = 8;  // For their own spread to stand in for a margin.
constexpr int64_t kPeakPerSlightMargin = 50;

Duration as_duration(double seconds) {
  return Duration(std::llround(std::min(seconds, kLongestTime) * 1e6));
}

}  // namespace

Forecast::Forecast(const Campaign& campaign, const Capacity& capacity, Recall recall)
    : campaign_(campaign),
      cards_(static_cast<int>(capacity.cards.size())),
      may_reorder_(capacity.tasks != 1),
      recall_(std::move(recall)) {
  for (const Step& step : campaign.steps) {
    step_numbers_.push_back(
        step.command_number != 0
            ? step.command_number
            : Digester().add(campaign.home).add(campaign.name).add(step.name).value());
    family(step_numbers_.back());
  }
}

uint64_t Forecast::gpu_number_of(const Kind& kind) const {
  return kind.request.gpu.profile != 0 ? kind.request.gpu.profile : step_numbers_[kind.step];
}

Forecast::Family& Forecast::family(uint64_t number) {
  if (const auto found = families_.find(number); found != families_.end()) return found->second;
  Family fresh{Predictor(kTimeNoise), Predictor(kMemoryNoise), Predictor(kLoadNoise)};
  Family& known = families_.emplace(number, std::move(fresh)).first->second;
  if (!recall_) return known;
  Experience earlier = recall_(number);
  for (Observation& one : earlier.seconds) {
    known.has_long_tasks |= one.value >= to_seconds(kLongTask);
    known.seconds.recall(std::move(one));
  }
  for (Observation& one : earlier.gpu_bytes) known.gpu_bytes.recall(std::move(one));
  for (Observation& one : earlier.gpu_percent) known.gpu_percent.recall(std::move(one));
  has_news_ = true;
  return known;
}

void Forecast::recall_time(StepIndex step, const Params& params, Duration time) {
  Family& known = family(step_numbers_[step]);
  known.seconds.recall({Traits(params), to_seconds(time)});
  known.has_long_tasks |= time >= kLongTask;
  has_news_ = true;
}

void Forecast::note_time(TaskIndex index, Duration time) {
  const Task& task = campaign_.tasks[index];
  const uint64_t number = step_numbers_[campaign_.kind_of(task).step];
  Family& known = family(number);
  // Of very many quick tasks a few say enough, and all would slow the run.
  if (time < kQuickEnd && ++known.quick_tasks > kQuickTasksPerNoted &&
      known.quick_tasks % kQuickTasksPerNoted != 0)
    return;
  known.seconds.add({Traits(task.params), to_seconds(time)});
  known.has_long_tasks |= time >= kLongTask;
  if (known.has_long_tasks) unkept_.insert(number);
  has_news_ = true;
}

void Forecast::note_gpu(TaskIndex index, const GpuProfile& seen) {
  const Task& task = campaign_.tasks[index];
  const Traits traits(task.params);
  const auto bytes = static_cast<double>(seen.peak.count);
  const uint64_t number = gpu_number_of(campaign_.kind_of(task));
  Family& known = family(number);
  const std::optional<Prediction> expected = known.gpu_bytes.predict(traits);
  known.is_surprised |= !expected || expected->alike == 0 || expected->doubt > 1 ||
                        bytes > (1 + kMemoryNoise) * expected->ample;
  known.gpu_bytes.add({traits, bytes});
  if (seen.load) known.gpu_percent.add({traits, std::max(*seen.load, 1) * 1.0});
  unkept_.insert(number);
  has_news_ = true;
}

void Forecast::keep(const Keep& keep) {
  for (const uint64_t number : std::exchange(unkept_, {})) {
    const Family& known = families_.at(number);
    keep(number, {known.seconds.observations(), known.gpu_bytes.observations(),
                  known.gpu_percent.observations()});
  }
}

void Forecast::revise() {
  for (; known_kinds_ < campaign_.kinds.size(); ++known_kinds_)
    family(gpu_number_of(campaign_.kinds[known_kinds_]));
  if (!std::exchange(has_news_, false)) return;
  bool has_new_order = false;
  bool has_new_needs = false;
  for (auto& [number, known] : families_) {
    has_new_order |= known.seconds.refit() && known.has_long_tasks;
    has_new_needs |= known.gpu_bytes.refit(std::exchange(known.is_surprised, false));
    has_new_needs |= known.gpu_percent.refit();
  }
  if (has_new_order && may_reorder_) rank_tasks();
  revision_ += has_new_order || has_new_needs ? 1 : 0;
}

std::optional<Forecast::Time> Forecast::time_of(TaskIndex index) const {
  const Task& task = campaign_.tasks[index];
  return time_of(campaign_.kind_of(task).step, task.params);
}

std::optional<Forecast::Time> Forecast::time_of(StepIndex step, const Params& params) const {
  const auto seconds = families_.at(step_numbers_[step]).seconds.predict(Traits(params));
  if (!seconds) return std::nullopt;
  return Time{as_duration(seconds->typical), as_duration(seconds->ample * seconds->doubt)};
}

GpuNeed Forecast::gpu_need_of(TaskIndex index) const {
  const Task& task = campaign_.tasks[index];
  return gpu_need_of(campaign_.kind_of(task), task.params);
}

GpuNeed Forecast::gpu_need_of(const Kind& kind, const Params& params) const {
  const auto known = families_.find(kind.request.gpu.profile);
  if (known == families_.end()) return {};
  const Traits traits(params);
  const std::optional<Prediction> bytes = known->second.gpu_bytes.predict(traits);
  if (!bytes) return {};
  const std::optional<Prediction> percent = known->second.gpu_percent.predict(traits);
  // In whole KiB, which undoes the rounding of the logarithms.
  const Bytes peak{std::llround(std::min(bytes->ample * bytes->doubt, kLargestPeak) / 1024) * 1024};
  GpuNeed need = need_by({peak, percent ? std::lround(std::min(percent->typical, 100.0)) : 0});
  if (bytes->measured >= kEnoughTasks)
    need.margin = {bytes->alike >= kEnoughTasks ? 0 : peak.count / kPeakPerSlightMargin};
  return need;
}

int Forecast::rank_of(TaskIndex task) const {
  if (task < ranks_.size()) return ranks_[task];
  return has_ranks() ? step_ranks_[campaign_.kind_of(campaign_.tasks[task]).step] : 0;
}

void Forecast::rank_tasks() {
  Ranks ranks = rank_by_chains(campaign_, cards_, [&](StepIndex step, const Params& params) {
    const std::optional<Time> time = time_of(step, params);
    return time ? std::optional(to_seconds(time->typical)) : std::nullopt;
  });
  ranks_ = std::move(ranks.of_tasks);
  step_ranks_ = std::move(ranks.of_steps);
}

}  // namespace muster
