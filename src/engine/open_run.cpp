#include "engine/open_run.h"

#include <algorithm>

#include "exec/local/local_executor.h"
#include "store/requests.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kShortestInterval = 100ms;
constexpr Duration kLongestInterval = 1s;
constexpr Duration kShortestPublishInterval = 1s;
constexpr int kTimeBetweenPerCost = 50;  // So that storing takes a fiftieth of the time.

}  // namespace

OpenRun::OpenRun(RunFolder folder, RunLock lock)
    : folder_(std::move(folder)),
      lock_(std::move(lock)),
      store_(folder_, lock_),
      executor_(std::make_unique<LocalExecutor>(folder_.supervisors(), lock_.is_on_network())),
      kinds_(store_.kinds()),
      commit_interval_(kShortestInterval) {
  take_requests(folder_);  // These were for an earlier runner. Whoever still waits will ask again.
  for (const Event& event : executor_->recover(store_.journal_offsets())) {
    const auto task = record(event);
    if (!task) continue;
    unreported_failures_.erase(task->id);
    if (task->progress.state == State::kFailed) unreported_failures_.insert(task->id);
  }
  for (const TaskId id : store_.active_tasks()) {
    TaskRecord task = store_.task(id).value_or(TaskRecord());
    executor_->adopt(id, task.start.value_or(AttemptStarted{.serial = task.progress.serial}));
    adopted_.push_back(std::move(task));
  }
}

std::optional<TaskRecord> OpenRun::record(const Event& event) {
  auto task = store_.task(event.task);
  if (!task || !task->take(event, kinds_[task->kind].retries)) return std::nullopt;
  store_.save_event(event, task->progress, task->reason);
  return task;
}

std::optional<Instant> OpenRun::next_commit() {
  if (store_.has_changes() && !commit_at_) commit_at_ = os::now() + commit_interval_;
  if (!commit_at_ && store_.needs_publishing()) return publish_at_;
  return commit_at_;
}

void OpenRun::commit_if_due() {
  const auto due = next_commit();
  if (!due || os::now() < *due) return;
  if (os::now() >= publish_at_) {
    commit();
  } else {
    commit_unpublished();
  }
}

void OpenRun::commit() {
  commit_unpublished();
  const Instant began = os::now();
  store_.publish();
  publish_at_ =
      began + std::max(kShortestPublishInterval, kTimeBetweenPerCost * (os::now() - began));
}

void OpenRun::commit_unpublished() {
  commit_at_.reset();
  if (!store_.has_changes()) return;
  const Instant began = os::now();
  store_.save_journal_offsets(executor_->offsets());
  store_.commit();
  commit_interval_ =
      std::clamp(kTimeBetweenPerCost * (os::now() - began), kShortestInterval, kLongestInterval);
}

void OpenRun::settle() {
  commit();
  executor_->tidy();
}

}  // namespace muster
