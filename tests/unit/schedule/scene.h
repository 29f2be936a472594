// A machine and some tasks for the scheduler to decide on.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "schedule/scheduler.h"

namespace muster {

constexpr Share share_of(int64_t numerator, int64_t denominator) {
  return {Share::kUnitsPerCard * numerator / denominator};
}
inline Duration in_seconds(double seconds) { return Duration(static_cast<int64_t>(seconds * 1e6)); }
inline Request cpus(int count) { return {.cpus = count}; }
inline Request whole_gpus(int count) { return {.gpu = {.count = count, .share = Share::whole()}}; }
inline Request gpu_share(int numerator, int denominator) {
  return {.gpu = {.count = 1, .share = share_of(numerator, denominator)}};
}
inline Request gpu_memory(Bytes memory) { return {.gpu = {.count = 1, .memory = memory}}; }

class Scene {
 public:
  Campaign campaign;
  Capacity capacity;
  GpuState gpus;

  Scene() { campaign.steps = {{"first"}, {"second"}}; }

  Card& add_gpu(Bytes total = 24_GiB) {
    const std::string label = std::to_string(gpus.cards.size());
    return gpus.cards.emplace_back(Card{.id = label, .label = label, .total = total});
  }

  TaskIndex add_task(const Request& request, int priority = 0, StepIndex step = 0) {
    campaign.tasks.push_back(
        {.kind = campaign.intern({.step = step, .request = request, .priority = priority})});
    return campaign.tasks.size() - 1;
  }

  // `params` alternates between names and values.
  void set_params(TaskIndex task, const std::vector<std::string>& params) {
    for (size_t i = 0; i < params.size(); i += 2)
      campaign.tasks[task].params.add({params[i], params[i + 1]});
  }

  void add_need(TaskIndex task, TaskIndex needed) {
    campaign.tasks[task].gates.push_back(static_cast<GateIndex>(campaign.gates.size()));
    campaign.gates.push_back({.members = {needed}});
  }

  // A task of the second step that needs `server` to have started.
  TaskIndex add_client_of(TaskIndex server, const Request& request) {
    const TaskIndex client = add_task(request, 0, 1);
    campaign.tasks[client].gates = {static_cast<GateIndex>(campaign.gates.size())};
    campaign.gates.push_back({.until = Until::kStarted, .members = {server}});
    campaign.steps[1].needs = {{0, Until::kStarted}};
    return client;
  }

  // The steps and their needs must be complete by the first call.
  Scheduler& scheduler() {
    if (!scheduler_) scheduler_.emplace(campaign, capacity, nullptr, &forecast());
    return *scheduler_;
  }
  Forecast& forecast() {
    if (!forecast_)
      forecast_.emplace(campaign, Capacity{.tasks = capacity.tasks, .cards = gpus.cards});
    return *forecast_;
  }

  // As of an earlier launch.
  void recall_time(TaskIndex task, double seconds) {
    const Task& own = campaign.tasks[task];
    forecast().recall_time(campaign.kind_of(own).step, own.params, in_seconds(seconds));
  }

 private:
  std::optional<Forecast> forecast_;
  std::optional<Scheduler> scheduler_;
};

}  // namespace muster
