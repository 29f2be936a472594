#include "formats/htcondor/job_queue.h"

#include <ctime>

#include <fmt/core.h>

#include "os/file.h"

namespace muster::htcondor {

void JobQueue::begin() {
  hooks_.record_numbers();
  for (const Task& task : campaign_.tasks) {
    if (task.part != Part::kRemoved && !is_active(task.progress.state)) deliver(task);
    if (!hooks_.has_logs || task.part != Part::kSelected || task.progress.state != State::kPending)
      continue;
    const JobOrder order = hooks_.order_of(task);
    if (!logs_.shows_queued(order.log, order.id)) EventLog(order.log, order.id).submitted();
  }
}

// A job that is cancelled, or never starts, has no starter to take it out of the queue.
void JobQueue::settled(TaskIndex index) {
  const Task& task = campaign_.tasks[index];
  const State state = task.progress.state;
  if (task.part == Part::kRemoved) return;
  deliver(task);
  if (!has_ended(state)) return;
  if (task.progress.attempts > 0) JobHistory::forget(campaign_.dir_of(task));
  if (!hooks_.has_logs || state == State::kDone) return;
  const JobOrder order = hooks_.order_of(task);
  if (logs_.shows_queued(order.log, order.id))
    EventLog(order.log, order.id).removed(name_of(state));
}

std::optional<std::string> JobQueue::hold(TaskIndex index) {
  const Task& task = campaign_.tasks[index];
  if (task.progress.attempts == 0) return std::nullopt;
  const JobHistory history = JobHistory::load(campaign_.dir_of(task));
  const int64_t wait = history.released_at - std::time(nullptr);
  if (wait <= 0) return std::nullopt;
  held_.emplace(history.released_at, index);
  return fmt::format("held for {}, until periodic_release is true: {}",
                     format_duration(std::chrono::seconds(wait)), history.hold_reason);
}

std::vector<TaskIndex> JobQueue::take_released() {
  std::vector<TaskIndex> tasks;
  while (!held_.empty() && held_.begin()->first <= std::time(nullptr))
    tasks.push_back(held_.extract(held_.begin()).mapped());
  return tasks;
}

void JobQueue::deliver(const Task& task) const {
  if (task.progress.attempts == 0) return;
  const std::string folder = campaign_.dir_of(task);
  if (os::exists(remote_events(folder))) hooks_.deliver(hooks_.order_of(task), folder);
}

}  // namespace muster::htcondor
