#include "engine/run/open_run.h"

#include <algorithm>

#include "store/requests.h"
#include "worker/supervisor/workspace.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kShortestCommitInterval = 100ms;
constexpr Duration kLongestCommitInterval = 1s;
constexpr Duration kShortestPublishInterval = 1s;
constexpr int kTimeBetweenCommitsPerCost = 50;  // So that storing takes a fiftieth of the time.

}  // namespace

OpenRun::OpenRun(RunFolder folder, RunLock lock, ClusterOptions clusters)
    : folder_(std::move(folder)),
      lock_(std::move(lock)),
      store_(folder_, lock_),
      executors_(folder_.path(), folder_.supervisors(), lock_.is_on_network(), std::move(clusters),
                 [this] { commit(); }),
      kinds_(store_.kinds()),
      commit_interval_(kShortestCommitInterval) {
  take_requests(folder_);  // These were for an earlier runner. Whoever still waits will ask again.
  recover(executors_.local().recover(store_.journal_offsets()));
  for (const TaskId id : store_.active_tasks())
    executors_.adopt(store_.task(id).value_or(TaskRecord()));
  for (auto& [place, cluster] : executors_.clusters()) recover(cluster.catch_up());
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
    store_.save_start(event.task, *start);  // Only presumed until now.
  }
  if (!task || !task->take(event, kinds_[task->kind].retries)) return std::nullopt;
  store_.save_event(event, task->progress, task->reason,
                    task->outcome ? task->duration({}) : std::nullopt);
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
      began + std::max(kShortestPublishInterval, kTimeBetweenCommitsPerCost * (os::now() - began));
}

void OpenRun::commit_unpublished() {
  commit_at_.reset();
  if (!store_.has_changes()) return;
  const Instant began = os::now();
  store_.save_journal_offsets(executors_.local().offsets());
  store_.commit();
  commit_interval_ = std::clamp(kTimeBetweenCommitsPerCost * (os::now() - began),
                                kShortestCommitInterval, kLongestCommitInterval);
}

void OpenRun::settle() {
  commit();
  store_.settle();
  executors_.tidy();
  const std::string jobs = jobs_folder(folder_.path());
  if (!(os::exists(jobs) || os::exists(folder_.copies())) || !store_.active_tasks().empty()) return;
  clear_away_jobs(jobs);
  clear_away_copies(folder_.copies());
}

}  // namespace muster
