#include "engine/run/ledger.h"

#include <algorithm>

#include "schedule/explain.h"
#include "schedule/feasibility.h"

namespace muster {
namespace {

constexpr TaskIndex kNoTask = UINT32_MAX;

}  // namespace

Ledger::Ledger(Campaign& campaign, Dependencies& dependencies, Scheduler& scheduler, Store& store,
               MetricCollector& metrics, const LaunchOptions& options, RunObserver& observer)
    : campaign_(campaign),
      dependencies_(dependencies),
      scheduler_(scheduler),
      store_(store),
      metrics_(metrics),
      options_(options),
      observer_(observer),
      last_id_(store.last_id()) {
  index_tasks();
}

void Ledger::index_tasks() {
  for (TaskIndex index = is_queued_.size(); index < campaign_.tasks.size(); ++index) {
    const TaskId id = campaign_.tasks[index].id;
    if (id >= index_by_id_.size()) index_by_id_.resize(id + 1, kNoTask);
    index_by_id_[id] = index;
    last_id_ = std::max(last_id_, id);
  }
  is_queued_.resize(campaign_.tasks.size());
}

void Ledger::open() {
  for (TaskIndex index = 0; index < campaign_.tasks.size(); ++index) consider(index);
}

void Ledger::record(TaskIndex index, What what, std::optional<Duration> duration) {
  Task& task = campaign_.tasks[index];
  const State before = task.progress.state;
  const Event event{task.id, std::move(what)};
  if (!apply(task.progress, event, campaign_.kind_of(task).retries)) return;

  TaskChange change{index, before, reason_after(task.progress, event), duration};
  store_.save_event(event, task.progress, change.reason, duration);
  if (task.progress.state == State::kRunning) metrics_.started(index);
  if (std::holds_alternative<AttemptEnded>(event.what)) change.metrics = metrics_.ended(index);
  if (!is_active(task.progress.state)) {
    stopped_running_.push_back(index);
    unsettled_.push_back(index);
  }
  observer_.changed(change);
  std::ranges::copy(dependencies_.update(index), std::back_inserter(unsettled_));
}

void Ledger::remove(TaskIndex index) {
  Task& task = campaign_.tasks[index];
  observer_.removed(index);
  task.part = Part::kRemoved;
  store_.mark_removed(task.id);
  std::ranges::copy(dependencies_.update(index), std::back_inserter(unsettled_));
}

bool Ledger::admit_new_tasks(TaskSource& source, std::vector<Membership> joined) {
  const TaskIndex first = is_queued_.size();
  if (first == campaign_.tasks.size()) return false;
  for (TaskIndex index = first; index < campaign_.tasks.size(); ++index) {
    Task& task = campaign_.tasks[index];
    task.id = ++last_id_;
    if (task.folder.empty())
      task.folder = folder_for(task.id, campaign_.step_of(task).name, task.params);
    const TaskRecord record = record_of(campaign_, task);
    if (!options_.selection.admits(record) || !options_.selection.meets_condition(record)) {
      task.part = Part::kLeftOut;
    }
  }
  index_tasks();
  dependencies_.extend(std::move(joined));

  Diagnostics postponed;  // A command that cannot be made fails its task when its turn comes.
  for (TaskIndex index = first; index < campaign_.tasks.size(); ++index) {
    Task& task = campaign_.tasks[index];
    const Command preview = source.preview(campaign_, task, postponed);
    task.fingerprint = fingerprint_at_load(campaign_, preview, inputs_).value;
    store_.save_kind(campaign_.kind_of(task));
    store_.save_task(campaign_, task, "");
    store_.save_command(task.id, preview);
    observer_.added(index);
    unsettled_.push_back(index);
  }
  return true;
}

// A list and not recursion, since one failure may skip a chain of any length.
std::vector<TaskIndex> Ledger::settle() {
  for (size_t i = 0; i < unsettled_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
    const TaskIndex index = unsettled_[i];
    const Task& task = campaign_.tasks[index];
    const bool is_retry = task.progress.attempts > 0 && task.progress.state == State::kPending &&
                          std::ranges::count(stopped_running_, index) > 0;
    if (!is_closed_ && task.progress.state == State::kPending && !task.gates.empty() && !is_retry) {
      store_.save_reason(task.id, explain(dependencies_.readiness(index), campaign_));
    }
    consider(index);
  }
  unsettled_.clear();
  return std::exchange(stopped_running_, {});
}

void Ledger::consider(TaskIndex index) {
  Task& task = campaign_.tasks[index];
  if (is_closed_ || task.part != Part::kSelected || task.progress.state != State::kPending ||
      is_queued_[index]) {
    return;
  }
  const Readiness readiness = dependencies_.readiness(index);
  if (readiness.verdict == Readiness::Verdict::kWaiting) return;
  if (readiness.verdict == Readiness::Verdict::kDoomed) {
    record(index, Withdrawn{State::kSkipped, explain(readiness, campaign_)});
  } else if (const auto lack = lack_for(campaign_.kind_of(task).request, options_.capacity)) {
    // The plan could not know of it: a follower's task, or the retry of an adopted one.
    record(index, Withdrawn{State::kFailed, "can never start: " + lack->message});
  } else {
    make_room_after_overflow(task);
    is_queued_[index] = true;
    has_queued_more_ = true;
    scheduler_.enqueue(index);
  }
}

// Asking for more room makes it a task of another kind.
void Ledger::make_room_after_overflow(Task& task) {
  const GpuRequest& request = campaign_.kind_of(task).request.gpu;
  if (!request.is_wanted() || request.overflows == task.progress.overflows) return;
  Kind kind = campaign_.kind_of(task);
  kind.request.gpu.overflows = task.progress.overflows;
  task.kind = campaign_.intern(std::move(kind));
  store_.save_kind(campaign_.kind_of(task));
  store_.save_task(campaign_, task, "");
}

std::optional<TaskIndex> Ledger::index_of(TaskId id) const {
  if (id >= index_by_id_.size() || index_by_id_[id] == kNoTask) return std::nullopt;
  return index_by_id_[id];
}

}  // namespace muster
