#include "engine/run/ledger.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/run/attempt_memory.h"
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
      unstored_(launched),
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
  unstored_.store(index);
  Task& task = campaign.tasks[index];
  const State before = task.progress.state;
  const Event event{task.id, std::move(what)};
  if (!apply(task.progress, event, campaign.kind_of(task).retries)) return false;

  TaskChange change{index, before, reason_after(task.progress, event), duration};
  const bool is_end = std::holds_alternative<AttemptEnded>(event.what);
  const auto no_metrics = is_end ? metrics_.ended_silently(index) : std::nullopt;
  store_.save_event(event, task.progress, change.reason, duration, no_metrics);
  if (task.part == Part::kSelected) {  // A failure is taken back if its card proves to be at fault.
    failures_ += task.progress.state == State::kFailed ? 1 : 0;
    failures_ -= before == State::kFailed ? 1 : 0;
  }
  if (task.progress.state == State::kRunning) metrics_.started(index);
  if (is_end && !no_metrics) change.metrics = metrics_.ended(index);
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

bool Ledger::reopen(TaskIndex index) {
  // A checkpoint's held copy has gone, and a stop rule has judged others without this task.
  const auto can_reopen = [&](TaskIndex candidate) {
    const Task& task = campaign.tasks[candidate];
    return task.part == Part::kSelected && !task.checkpoint && !campaign.step_of(task).stop &&
           dependencies.can_take_back(candidate);
  };
  if (worker_.is_closed() || is_winding_down_ || !can_reopen(index)) return false;
  // In the campaign's order, in which a task comes after those that it needs.
  for (std::set<TaskIndex> next = {index}; !next.empty();) {
    const TaskIndex task = next.extract(next.begin()).value();
    const bool is_freed = campaign.tasks[task].progress.state == State::kSkipped &&
                          dependencies.readiness(task).verdict == Readiness::Verdict::kWaiting;
    if (task != index && (!is_freed || !can_reopen(task))) continue;
    record(task, Reopened());
    std::ranges::copy(dependencies.take_back(task), std::inserter(next, next.end()));
  }
  return true;
}

bool Ledger::admit_new_tasks(std::vector<Membership> joined) {
  const TaskIndex first = indexed_;
  if (first == campaign.tasks.size()) return false;
  for (TaskIndex index = first; index < campaign.tasks.size(); ++index) {
    Task& task = campaign.tasks[index];
    task.id = ++last_id_;
    name_folder(campaign, task);
    const TaskRecord record = record_of(campaign, task);
    const auto selects_it = [&](const Selection& selection) {
      return selection.admits(record) && selection.meets_condition(record);
    };
    if (!options.has_selection_that(selects_it)) task.part = Part::kLeftOut;
  }
  index_tasks();
  dependencies.extend(std::move(joined));

  Diagnostics ignored;  // A command that cannot be made fails its task when its turn comes.
  for (TaskIndex index = first; index < campaign.tasks.size(); ++index) {
    Task& task = campaign.tasks[index];
    const Command preview = source.preview(campaign, task, ignored);
    task.fingerprint = fingerprint_at_load(campaign, preview, inputs_).value;
    store_.save_kind(campaign.kind_of(task));
    store_.save_task(campaign, task, "");
    store_.save_command(task.id, preview);
    observer.added(index);
    unsettled_.push_back(index);
  }
  return true;
}

void Ledger::end_search() {
  campaign.is_searching = false;
  std::ranges::copy(dependencies.end_search(), std::back_inserter(unsettled_));
}

// A list and not recursion, since one failure may skip a chain of any length.
std::vector<TaskIndex> Ledger::settle() {
  for (size_t i = 0; i < unsettled_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
    const TaskIndex index = unsettled_[i];
    const Task& task = campaign.tasks[index];
    const bool is_retry = task.progress.attempts > 0 && task.progress.state == State::kPending &&
                          std::ranges::count(stopped_running_, index) > 0;
    if (task.progress.state == State::kPending && !task.gates.empty() && !is_retry &&
        may_start(index)) {
      store_.save_reason(task.id, explain(dependencies.readiness(index), campaign));
    }
    consider(index);
  }
  unsettled_.clear();
  return std::exchange(stopped_running_, {});
}

void Ledger::consider(TaskIndex index) {
  Task& task = campaign.tasks[index];
  if (!may_start(index) || task.part != Part::kSelected || task.progress.state != State::kPending ||
      !tasks_.is<standing::Idle>(index)) {
    return;
  }
  const Readiness readiness = dependencies.readiness(index);
  if (readiness.verdict == Readiness::Verdict::kWaiting) return;
  if (readiness.verdict == Readiness::Verdict::kDoomed) {
    record(index, Withdrawn{State::kSkipped, explain(readiness, campaign)});
  } else if (auto objection = size_request(task)) {
    record(index, std::move(*objection));
  } else {
    adjust_request(index);
    tasks_.set<standing::Ready>(index);
    worker_.enqueue(index);
  }
}

// The plan could not check every request: not a follower's task, nor a retry.
std::optional<Withdrawn> Ledger::size_request(Task& task) {
  const uint32_t attempt = task.progress.attempts + 1;
  try {
    if (size_next_attempt(campaign, source, task)) {
      store_.save_kind(campaign.kind_of(task));
      store_.save_task(campaign, task, store_.task(task.id).value_or(TaskRecord()).reason);
    }
  } catch (const FatalError&) {
    throw;
  } catch (const Error& error) {
    return Withdrawn{State::kFailed,
                     fmt::format("'memory' has no size for attempt {}: {}", attempt, error.what())};
  }
  const Kind& kind = campaign.kind_of(task);
  const auto lack = lack_for(kind.request, options.capacity);
  if (!lack) return std::nullopt;
  if (!kind.first_memory || attempt == 1 || lack->setting != "memory")
    return Withdrawn{State::kFailed, "can never start: " + lack->message};
  return Withdrawn{State::kFailed,
                   fmt::format("attempt {} can never start: {}; bound 'memory' with min()", attempt,
                               lack->message)};
}

// Asking for more room after an overflow, or for other cards, gives the task another kind.
void Ledger::adjust_request(TaskIndex index) {
  Task& task = campaign.tasks[index];
  const GpuRequest& request = campaign.kind_of(task).request.gpu;
  if (!request.is_wanted()) return;
  const bool begins_to_avoid = avoiding_.erase(index) > 0;
  if (!begins_to_avoid && request.overflows == task.progress.overflows) return;
  Kind kind = campaign.kind_of(task);
  kind.request.gpu.overflows = task.progress.overflows;
  kind.request.gpu.avoids_failures |= begins_to_avoid;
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
