#include "engine/run/open_run.h"

#include <algorithm>

#include "probe/log_finder/log_claims.h"
#include "store/requests.h"
#include "worker/supervisor/workspace.h"

namespace muster {

OpenRun::OpenRun(RunFolder folder, RunLock lock, std::unique_ptr<Executors> executors)
    : folder_(std::move(folder)),
      lock_(std::move(lock)),
      store_(folder_, lock_),
      executors_(executors ? std::move(executors)
                           : std::make_unique<Executors>(folder_.path(), folder_.supervisors())),
      kinds_(store_.kinds()) {
  executors_->commit_with([this] { commit_unpublished(); });
  // Drops an earlier runner's requests. Whoever still waits will ask again.
  take_requests(folder_);
  for (Executor* executor : executors_->all()) recover(executor->recover(store_.journal_offsets()));
  for (const TaskId id : store_.active_tasks()) {
    const TaskRecord task = store_.task(id).value_or(TaskRecord());
    executors_->holder_of(task).adopt(task);
  }
  for (Executor* executor : executors_->all()) recover(executor->catch_up());
  for (const TaskId id : store_.active_tasks())
    adopted_.push_back(store_.task(id).value_or(TaskRecord()));
}

void OpenRun::recover(const std::vector<Event>& events) {
  for (const Event& event : events) {
    const auto task = record(event);
    if (!task) continue;
    unreported_failures_.erase(task->id);
    if (task->progress.state == State::kFailed) unreported_failures_.insert(task->id);
  }
}

std::optional<TaskRecord> OpenRun::record(const Event& event) {
  auto task = store_.task(event.task);
  if (const auto* start = std::get_if<AttemptStarted>(&event.what);
      task && start != nullptr && !task->batch.empty() && start->serial == task->progress.serial) {
    store_.save_start(event.task, *start);  // The stored start was only presumed.
  }
  if (!task || !task->take(event, kinds_[task->kind].retries)) return std::nullopt;
  store_.save_event(event, task->progress, task->reason,
                    task->outcome ? task->duration({}) : std::nullopt);
  return task;
}

std::optional<Instant> OpenRun::next_commit() {
  if (store_.has_changes() && !commit_at_) commit_at_ = os::now() + commits_.pause();
  if (!commit_at_ && store_.needs_publishing()) return publications_.next();
  return commit_at_;
}

void OpenRun::commit_if_due() {
  const auto due = next_commit();
  if (due && os::now() >= *due) publications_.is_due() ? commit() : commit_unpublished();
}

void OpenRun::commit() {
  commit_unpublished();
  publications_.run([&] { store_.publish(); });
}

void OpenRun::commit_unpublished() {
  commit_at_.reset();
  if (!store_.has_changes()) return;
  commits_.run([&] {
    JournalOffsets offsets;
    for (const Executor* executor : executors_->all()) offsets.merge(executor->offsets());
    store_.save_journal_offsets(offsets);
    store_.commit();
  });
}

void OpenRun::settle() {
  commit();
  store_.settle();
  for (Executor* executor : executors_->all()) executor->tidy();
  const bool has_leftovers = os::exists(jobs_folder(folder_.path())) ||
                             os::exists(folder_.copies()) ||
                             os::exists(logs::claims_folder(folder_.path()));
  if (!has_leftovers || !store_.active_tasks().empty() ||
      std::ranges::any_of(executors_->all(), &Executor::has_workers))
    return;
  for (const Place& place : all_places()) {
    if (place.clear_away) place.clear_away(folder_.path());
  }
  clear_away_copies(folder_.copies());
  os::remove_tree(logs::claims_folder(folder_.path()));
}

}  // namespace muster
