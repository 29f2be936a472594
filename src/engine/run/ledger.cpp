#include "engine/run/ledger.h"

#include <algorithm>

#include <fmt/core.h>

#include "schedule/explain.h"
#include "schedule/feasibility.h"

namespace muster {
namespace {

constexpr TaskIndex kNoTask = UINT32_MAX;

}  // namespace

Ledger::Ledger(const Launched& launched, TaskTable& tasks, Worker& worker, MetricCollector& metrics)
    : Launched(launched),
      tasks_(tasks),
      worker_(worker),
      metrics_(metrics),
      store_(run.store()),
      last_id_(store_.last_id()) {
  index_tasks();
}

void Ledger::index_tasks() {
  for (; indexed_ < campaign.tasks.size(); ++indexed_) {
    const TaskId id = campaign.tasks[indexed_].id;
    if (id >= index_by_id_.size()) index_by_id_.resize(id + 1, kNoTask);
    index_by_id_[id] = indexed_;
    last_id_ = std::max(last_id_, id);
  }
}

void Ledger::open() {
  for (TaskIndex index = 0; index < campaign.tasks.size(); ++index) consider(index);
}

bool Ledger::record(TaskIndex index, Event::What what, std::optional<Duration> duration) {
  Task& task = campaign.tasks[index];
  const State before = task.progress.state;
  const Event event{task.id, std::move(what)};
  if (!apply(task.progress, event, campaign.kind_of(task).retries)) return false;

  TaskChange change{index, before, reason_after(task.progress, event), duration};
  store_.save_event(event, task.progress, change.reason, duration);
  if (task.progress.state == State::kRunning) metrics_.started(index);
  if (std::holds_alternative<AttemptEnded>(event.what)) change.metrics = metrics_.ended(index);
  if (!is_active(task.progress.state)) {
    stopped_running_.push_back(index);
    unsettled_.push_back(index);
  }
  observer.changed(change);
  std::ranges::copy(dependencies.update(index), std::back_inserter(unsettled_));
  return true;
}

void Ledger::remove(TaskIndex index) {
  Task& task = campaign.tasks[index];
  observer.removed(index);
  task.part = Part::kRemoved;
  store_.mark_removed(task.id);
  std::ranges::copy(dependencies.update(index), std::back_inserter(unsettled_));
}

bool Ledger::admit_new_tasks(std::vector<Membership> joined) {
  const TaskIndex first = indexed_;
  if (first == campaign.tasks.size()) return false;
  for (TaskIndex index = first; index < campaign.tasks.size(); ++index) {
    Task& task = campaign.tasks[index];
    task.id = ++last_id_;
    if (task.folder.empty())
      task.folder = folder_for(task.id, campaign.step_of(task).name, task.params);
    const TaskRecord record = record_of(campaign, task);
    if (!options.selection.admits(record) || !options.selection.meets_condition(record)) {
      task.part = Part::kLeftOut;
    }
  }
  index_tasks();
  dependencies.extend(std::move(joined));

  Diagnostics postponed;  // A command that cannot be made fails its task when its turn comes.
  for (TaskIndex index = first; index < campaign.tasks.size(); ++index) {
    Task& task = campaign.tasks[index];
    const Command preview = source.preview(campaign, task, postponed);
    task.fingerprint = fingerprint_at_load(campaign, preview, inputs_).value;
    store_.save_kind(campaign.kind_of(task));
    store_.save_task(campaign, task, "");
    store_.save_command(task.id, preview);
    observer.added(index);
    unsettled_.push_back(index);
  }
  return true;
}

// A list and not recursion, since one failure may skip a chain of any length.
std::vector<TaskIndex> Ledger::settle() {
  for (size_t i = 0; i < unsettled_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
    const TaskIndex index = unsettled_[i];
    const Task& task = campaign.tasks[index];
    const bool is_retry = task.progress.attempts > 0 && task.progress.state == State::kPending &&
                          std::ranges::count(stopped_running_, index) > 0;
    if (!worker_.is_closed() && task.progress.state == State::kPending && !task.gates.empty() &&
        !is_retry) {
      store_.save_reason(task.id, explain(dependencies.readiness(index), campaign));
    }
    consider(index);
  }
  unsettled_.clear();
  return std::exchange(stopped_running_, {});
}

void Ledger::consider(TaskIndex index) {
  Task& task = campaign.tasks[index];
  if (worker_.is_closed() || task.part != Part::kSelected ||
      task.progress.state != State::kPending || !tasks_.is<standing::Idle>(index)) {
    return;
  }
  const Readiness readiness = dependencies.readiness(index);
  if (readiness.verdict == Readiness::Verdict::kWaiting) return;
  if (readiness.verdict == Readiness::Verdict::kDoomed) {
    record(index, Withdrawn{State::kSkipped, explain(readiness, campaign)});
  } else if (const auto lack = lack_for(campaign.kind_of(task).request, options.capacity)) {
    // The plan could not check this request: a follower's task, or the retry of an adopted one.
    record(index, Withdrawn{State::kFailed, "can never start: " + lack->message});
  } else {
    make_room_after_overflow(task);
    tasks_.set<standing::Ready>(index);
    worker_.enqueue(index);
  }
}

// Asking for more room gives the task another kind.
void Ledger::make_room_after_overflow(Task& task) {
  const GpuRequest& request = campaign.kind_of(task).request.gpu;
  if (!request.is_wanted() || request.overflows == task.progress.overflows) return;
  Kind kind = campaign.kind_of(task);
  kind.request.gpu.overflows = task.progress.overflows;
  task.kind = campaign.intern(std::move(kind));
  store_.save_kind(campaign.kind_of(task));
  store_.save_task(campaign, task, "");
}

std::optional<TaskIndex> Ledger::index_of(TaskId id) const {
  if (id >= index_by_id_.size() || index_by_id_[id] == kNoTask) return std::nullopt;
  return index_by_id_[id];
}

TaskIndex Ledger::known_index_of(TaskId id) const {
  if (const auto index = index_of(id)) return *index;
  throw FatalError(fmt::format("there is word of task {}, which this run does not have", id),
                   "the run's .muster folder may hold files of another run");
}

}  // namespace muster
