#include "places/cluster/job/task_slots.h"

#include <algorithm>

#include "os/path.h"

namespace muster {
namespace {

constexpr TaskIndex kUsualPlaces = 4096;

}  // namespace

// A task's step tells only its wish for cards.
TaskSlots::TaskSlots(const std::string& run_dir, bool may_want_cards) {
  campaign_.run_dir = run_dir;
  for (const GpuWish wish : {GpuWish::kStated, GpuWish::kOmitted, GpuWish::kInherited})
    campaign_.steps.push_back({.name = std::to_string(static_cast<int>(wish)), .gpu_wish = wish});
  if (may_want_cards) campaign_.intern({.request = {.gpu = {.count = 1}}});
}

bool TaskSlots::can_add(bool has_waiting_tasks) {
  if (!has_waiting_tasks) next_ = 0;
  return next_ < kUsualPlaces;
}

TaskIndex TaskSlots::add(mail::Task task, Instant received) {
  const Order& order = task.job_task.order();
  Request request = order.start.allocation.request;
  request.nodes = 0;
  request.gpu.overflows = task.job_task.progress.overflows;
  while (slots_.contains(next_)) ++next_;
  const TaskIndex index = next_++;
  if (index >= campaign_.tasks.size()) campaign_.tasks.resize(index + 1);
  campaign_.tasks[index] = {.kind = campaign_.intern({.step = static_cast<StepIndex>(task.gpu_wish),
                                                      .request = request,
                                                      .priority = task.priority}),
                            .id = order.task,
                            .folder = os::relative_path(order.dir, campaign_.run_dir)};
  by_task_[order.task] = index;
  slots_[index] = {std::move(task), received};
  return index;
}

void TaskSlots::remove(TaskIndex index) {
  by_task_.erase(campaign_.tasks[index].id);
  slots_.erase(index);
}

std::optional<TaskIndex> TaskSlots::find(Ticket ticket) const {
  const auto found = std::ranges::find_if(
      slots_, [&](const auto& entry) { return entry.second.task.ticket == ticket; });
  return found != slots_.end() ? std::optional(found->first) : std::nullopt;
}

}  // namespace muster
