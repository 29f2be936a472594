#include "engine/run/lifecycle.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "engine/generators/follow.h"
#include "engine/plan/cleaned_needs.h"
#include "engine/run/search_generator.h"

namespace muster {
namespace {

using namespace standing;

constexpr Duration kHeldInterval = std::chrono::milliseconds(250);

}  // namespace

Lifecycle::Lifecycle(const Launched& launched)
    : Launched(launched),
      executor_(run.executors().chosen()),
      worker_(campaign, options.capacity, executor_, *this, &forecast),
      metrics_(
          campaign, run.store(), observer,
          [this](TaskIndex task, const MetricReader& reader) { stopping_.read(task, reader); }),
      ledger_(launched, tasks_, worker_, metrics_),
      cards_(launched, executor_, ledger_),
      dispatcher_(launched, std::bind_front(&MetricCollector::value, &metrics_)),
      stopping_(campaign, checkpoints, searches.rule(), metrics_),
      overuse_(campaign, observer),
      forecaster_(launched, tasks_) {
  executor_.consult(forecast);
  generators_.push_back(std::make_unique<FollowGenerator>(
      campaign, checkpoints, run.store(), std::bind_front(&MetricCollector::value, &metrics_)));
  if (!searches.studies().empty()) {
    generators_.push_back(std::make_unique<SearchGenerator>(
        launched, SearchGenerator::Surroundings{tasks_, worker_, ledger_, stopping_, metrics_}));
  }
  if (auto own = source.make_generator(campaign)) generators_.push_back(std::move(own));
}

void Lifecycle::begin() {
  for (const TaskRecord& task : run.adopted()) adopt(task);
  for (const TaskId id : run.unreported_failures()) {
    const auto index = ledger_.index_of(id);
    if (!index || campaign.tasks[*index].progress.state != State::kFailed) continue;
    if (campaign.tasks[*index].part == Part::kSelected) ++failures_without_runner_;
    const TaskRecord task = run.store().task(id).value_or(TaskRecord());
    observer.changed({*index, State::kFailed, task.reason, task.duration(os::wall_clock())});
  }
  metrics_.catch_up([&](TaskId id) { return ledger_.index_of(id); });
  stopping_.catch_up();
  ledger_.open();
  for (const auto& generator : generators_) generator->begin();
  settle();
  retract_doomed();
}

void Lifecycle::finish() {
  for (const auto& generator : generators_) generator->finish();
  if (!is_closed()) has_lost_work_ |= metrics_.report_unlogged();
}

void Lifecycle::adopt(const TaskRecord& task) {
  const TaskIndex index = ledger_.known_index_of(task.id);
  Executor& executor = run.executors().holder_of(task);
  const AttemptStarted start = task.start.value_or(AttemptStarted());
  // A task in a queue takes none of this machine's room.
  if (!executor.is_queue() || executor_.is_queue()) worker_.adopt(index, start.allocation);
  if (task.progress.state == State::kRunning || (task.start && !task.outcome)) {
    tasks_.set(index, Running{.executor = &executor, .start = start});
    metrics_.started(index);
    cards_.started(index, start);
    forecaster_.started();
    for (const auto& generator : generators_) generator->started(index);
    observer.adopted(index, start.at);
    return;
  }
  ledger_.size_request(campaign.tasks[index]);  // To compare with what its job has asked for.
  if (campaign.tasks[index].gates.empty()) {
    tasks_.set(index, Submitted{&executor});
  } else {
    tasks_.set(index, Ahead{&executor});
  }
}

bool Lifecycle::has_work() const {
  if (tasks_.has_tasks_at_executors() || (ledger_.has_unstored() && !is_closed())) return true;
  if (has_too_many_failures()) return !is_closed() && metrics_.has_backlog();
  return !is_closed() && (worker_.has_ready_tasks() || metrics_.has_backlog() ||
                          std::ranges::any_of(generators_, &Generator::is_busy) ||
                          (options.waits_for_held && !tasks_.all<Held>().empty()));
}

void Lifecycle::prepare(os::Poller& poller) {
  worker_.prepare(poller);
  forecaster_.prepare(poller);
  poller.wake_at(metrics_.next_work());
  if (ledger_.has_unstored()) poller.wake_at(Instant());
  if (!tasks_.all<Held>().empty() && !is_closed()) poller.wake_at(os::now() + kHeldInterval);
  for (const auto& generator : generators_) generator->prepare(poller);
}

void Lifecycle::work(const os::Poller& poller) {
  for (const auto& generator : generators_) generator->work(poller);
  metrics_.work();
  ledger_.unstored().store_some();
}

// Starting.

std::optional<std::vector<Wait>> Lifecycle::start_what_fits() {
  if (!worker_.is_due()) return std::nullopt;
  // A journal names a task by its id, so that id must be safe in the store first.
  if (std::exchange(must_commit_, false)) run.commit_unpublished();
  return worker_.start_what_fits();
}

void Lifecycle::submit_ahead(TaskIndex index, std::vector<Need> needs) {
  if (ledger_.size_request(campaign.tasks[index])) return;  // The task fails when its turn comes.
  const Request& request = campaign.kind_of(campaign.tasks[index]).request;
  if (start({.task = index, .allocation = {request}, .needs = std::move(needs)}))
    tasks_.set(index, Ahead{&executor_});
}

bool Lifecycle::start(Assignment assignment) {
  const TaskIndex index = assignment.task;
  // A task that could not start, earlier in the same decision, may have been the last failure.
  if (failures_left() <= 0 && !worker_.is_companion(index)) {
    tasks_.set<Idle>(index);
    return false;
  }
  ledger_.unstored().commit(index);
  if (is_held(index)) return false;
  std::optional<Event::What> what = objection_to(index);
  if (!what) {
    std::vector<FollowedFiles> followed;
    for (const auto& generator : generators_)
      std::ranges::move(generator->files_to_link(index), std::back_inserter(followed));
    what = dispatcher_.dispatch(std::move(assignment), followed);
  }
  const bool is_withdrawn = what && std::holds_alternative<Withdrawn>(*what);
  is_withdrawn ? tasks_.set<Idle>(index) : tasks_.set(index, Submitted{&executor_});
  if (what) take_event(index, *what);
  return !is_withdrawn;
}

bool Lifecycle::allows_short_queue() const {
  return std::ranges::none_of(generators_, &Generator::holds_all_after_failure);
}

bool Lifecycle::is_held(TaskIndex index) {
  for (const auto& generator : generators_) {
    const auto reason = generator->hold(index);
    if (!reason) continue;
    tasks_.set<Held>(index);
    run.store().save_reason(campaign.tasks[index].id, *reason);
    return true;
  }
  return false;
}

void Lifecycle::release_held() {
  if (tasks_.all<Held>().empty() || is_closed()) return;
  for (const auto& generator : generators_) {
    for (const TaskIndex index : generator->take_released()) {
      if (!tasks_.is<Held>(index)) continue;
      tasks_.set<Idle>(index);
      ledger_.consider(index);
    }
  }
}

std::optional<Withdrawn> Lifecycle::objection_to(TaskIndex index) {
  const MetricLookup metric = std::bind_front(&MetricCollector::value, &metrics_);
  if (const Task& task = campaign.tasks[index]; !options.allows_cleaned_for(task.id)) {
    if (const auto lack = lack_of_cleaned_outputs(campaign, source, metric, task))
      return Withdrawn{State::kFailed, "could not start: " + *lack};
  }
  for (const auto& generator : generators_) {
    if (auto objection = generator->objection(index)) return objection;
  }
  const auto verdict = stopping_.verdict(index);
  if (!verdict) return std::nullopt;
  if (campaign.tasks[index].progress.attempts == 0)
    return Withdrawn{State::kSkipped, fmt::format("its trial was {}", kCutShort)};
  return Withdrawn{State::kStopped, "stopped early: " + *verdict};
}

// Events.

// All events are recorded before anything is committed, since the executors' offsets cover them
// all.
void Lifecycle::take_events(std::vector<Event> events) {
  bool must_commit = false;
  std::optional<std::string> full_disk;
  for (Event& event : events) {
    const TaskIndex index = ledger_.known_index_of(event.task);
    const auto* end = std::get_if<AttemptEnded>(&event.what);
    const Executor* executor = tasks_.executor_of(index);
    const auto* running = tasks_.find<Running>(index);
    const bool is_stray_end =
        end != nullptr &&
        (running == nullptr || end->serial != campaign.tasks[index].progress.serial);
    if (executor == nullptr || tasks_.is<Left>(index) || is_stray_end) continue;
    take_event(index, event.what);
    const Ending ending = end != nullptr ? end->outcome.ending : Ending::kExited;
    // A task that brings this machine down must not be retried for ever.
    must_commit |= !executor->is_queue() && ending != Ending::kExited &&
                   ending != Ending::kTimedOut && ending != Ending::kPaused;
    if (ending == Ending::kDiskFull || ending == Ending::kNotStarted)
      full_disk = fmt::format("task {}: {}", event.task, end->outcome.reason);
  }
  if (must_commit || full_disk) run.commit();
  if (full_disk) throw DiskFullError(*full_disk);
}

void Lifecycle::take_event(TaskIndex index, Event::What& what) {
  worker_.hear(index, what);
  if (auto* start = std::get_if<AttemptStarted>(&what)) {
    begin_attempt(index, std::move(*start));
  } else if (auto* end = std::get_if<AttemptEnded>(&what)) {
    end_attempt(index, *end);
  } else if (auto* returned = std::get_if<Returned>(&what)) {
    take_back(index, std::move(*returned));
  } else {
    ledger_.record(index, std::move(what));
  }
}

void Lifecycle::begin_attempt(TaskIndex index, AttemptStarted start) {
  Task& task = campaign.tasks[index];
  if (start.fingerprint == 0) {  // The task was submitted before its inputs were written.
    dispatcher_.refresh_fingerprint(task);
    start.fingerprint = task.fingerprint;
  }
  if (auto* presumed = tasks_.find<Running>(index)) {
    presumed->start = start;
    return run.store().save_start(task.id, start);
  }
  Executor* executor = tasks_.executor_of(index);
  tasks_.set(index, Running{executor, is_cancelled(index), start});
  cards_.started(index, start);
  forecaster_.started();
  ledger_.record(index, std::move(start));
  for (const auto& generator : generators_) generator->started(index);
  if (is_closed() && !executor->keeps_tasks()) stop(index, Urgency::kGentle);
}

void Lifecycle::end_attempt(TaskIndex index, AttemptEnded& end) {
  const Running running = std::move(*tasks_.find<Running>(index));
  end.stays ? tasks_.set(index, Submitted{running.executor, running.is_cancelled})
            : tasks_.set<Idle>(index);

  const Task& task = campaign.tasks[index];
  Outcome& outcome = end.outcome;
  const Duration duration = outcome.time_since(running.start.at);
  correct_ending(index, running, outcome);
  forecaster_.ended(index, outcome, duration);
  ledger_.record(index, end, outcome.cpu_time ? std::optional(duration) : std::nullopt);
  overuse_.check(task, running.start, outcome);
  cards_.draw_conclusions(failures_left());
  // The attempt ended by itself just before the cancellation reached it, and must not be retried.
  if (running.is_cancelled && !end.stays)
    ledger_.record(index, Withdrawn{State::kCancelled, "cancelled"});
  if (has_too_many_failures() && end.stays && !ledger_.may_start(index))
    stop(index, Urgency::kRetract);

  // Before anything is settled, so that no task starts without what this attempt has generated.
  for (const auto& generator : generators_) generator->attempt_ended(index, outcome);
  admit_growth();
}

// Corrects the outcome with what the launch knows and the supervisor does not.
void Lifecycle::correct_ending(TaskIndex index, const Running& running, Outcome& outcome) {
  const bool was_ended = outcome.ending == Ending::kStopped || outcome.ending == Ending::kCancelled;
  if (running.stop_reason && was_ended) {
    outcome.ending = Ending::kStopped;
    outcome.reason = "stopped early: " + *running.stop_reason;
  }
  uint8_t& restarts = campaign.tasks[index].quick_restarts;
  restarts = is_quick_restart(running.start.at, outcome)
                 ? std::min(restarts + 1, kMostQuickRestarts + 1)
                 : 0;
  if (restarts > kMostQuickRestarts) {
    outcome.ending = Ending::kExited;
    outcome.reason = fmt::format(
        "it asked to be started again {} times, each within {} (exit code {})", kMostQuickRestarts,
        format_duration(kQuickRestart), outcome.exit_code.value_or(0));
  }
  for (const auto& generator : generators_) generator->review(index, outcome);
  cards_.review(index, running.start, outcome);
}

void Lifecycle::take_back(TaskIndex index, Returned returned) {
  const bool was_cancelled = is_cancelled(index);
  tasks_.set<Idle>(index);
  // A task that waited behind another has been pending all along.
  const bool was_pending = !ledger_.record(index, std::move(returned));
  if (was_cancelled) ledger_.record(index, cancelled_before_start());
  if (was_pending) ledger_.consider(index);
}

// Stopping.

void Lifecycle::stop(TaskIndex index, Urgency urgency) {
  for (const auto& generator : generators_) generator->stopping(index);
  tasks_.executor_of(index)->stop(campaign.tasks[index].id, urgency);
}

// Gives false if no executor has the task.
bool Lifecycle::mark_cancelled(TaskIndex index) {
  Executor* executor = tasks_.executor_of(index);
  if (auto* running = tasks_.find<Running>(index)) {
    running->is_cancelled = true;
  } else if (executor != nullptr && !tasks_.is<Left>(index)) {
    tasks_.set(index, Submitted{executor, true});
  }
  return executor != nullptr;
}

bool Lifecycle::is_cancelled(TaskIndex index) {
  const auto* submitted = tasks_.find<Submitted>(index);
  const auto* running = tasks_.find<Running>(index);
  return (submitted != nullptr && submitted->is_cancelled) ||
         (running != nullptr && running->is_cancelled);
}

void Lifecycle::cancel(const std::vector<TaskIndex>& indices, Urgency urgency) {
  for (const TaskIndex index : indices) {
    if (mark_cancelled(index)) {
      stop(index, urgency);
    } else if (campaign.tasks[index].part != Part::kRemoved) {
      tasks_.set<Idle>(index);
      ledger_.record(index, cancelled_before_start());
    }
  }
  worker_.withdraw_if([&](TaskIndex index) { return !tasks_.is<Ready>(index); });
}

// Consequences.

void Lifecycle::revise_forecast() {
  for (const auto& [task, seen] : executor_.take_gpu_reports()) {
    if (const auto index = ledger_.index_of(task)) forecaster_.measured(*index, seen);
  }
  const uint64_t before = forecast.revision();
  forecast.revise();
  if (forecast.revision() != before) worker_.reconsider();
}

void Lifecycle::settle() {
  revise_forecast();
  for (bool has_changed = true; has_changed;) {
    admit_growth();
    const std::vector<TaskIndex> ended = ledger_.settle();
    bool has_setback = false;
    for (const TaskIndex index : ended) {
      stopping_.changed(index);
      if (has_ended(campaign.tasks[index].progress.state)) cards_.forget(index);
      for (const auto& generator : generators_) generator->settled(index);
      has_setback |= !has_succeeded(campaign.tasks[index].progress.state);
    }
    cards_.draw_conclusions(failures_left());
    if (has_setback) retract_doomed();
    has_changed = !ended.empty();
    if (!has_changed) release_held();
    has_changed |= ledger_.has_unsettled();
  }
  if (stopping_.take_news() && !is_closed()) apply_stop_rules();
  if (failures_left() <= 0 && !is_closed() && !has_too_many_failures()) keep_to_failure_limit();
}

int64_t Lifecycle::failures_left() const {
  return failure_limit(campaign, options).value_or(INT64_MAX) - ledger_.failures() -
         failures_without_runner_;
}

// What waits in a cluster's queue, or behind a quick task, is taken back.
void Lifecycle::keep_to_failure_limit() {
  ledger_.wind_down();
  worker_.withdraw_if([&](TaskIndex index) { return !ledger_.may_start(index); });
  for (const TaskIndex index : tasks_.tasks_at_executors()) {
    if (tasks_.is<Running>(index) || is_cancelled(index) || ledger_.may_start(index) ||
        campaign.tasks[index].part != Part::kSelected) {
      continue;
    }
    tasks_.set(index, Submitted{tasks_.executor_of(index)});
    stop(index, Urgency::kRetract);
  }
  if (std::ranges::none_of(campaign.tasks, &Task::is_unfinished)) return;
  const int64_t running = std::ssize(tasks_.all<Running>());
  observer.warn(
      fmt::format(
          "{} failed, so 'max_failures' lets nothing more start{}{}",
          count_of(ledger_.failures() + failures_without_runner_, "task has", "tasks have"),
          worker_.has_open_ended_task() ? " but what a running task may be waiting for" : "",
          running > 0 ? fmt::format("; {} to finish",
                                    count_of(running, "running task is", "running tasks are"))
                      : ""),
      "running again retries them first; '--state pending' goes on without them, and "
      "'--max-failures none' lifts the limit");
}

void Lifecycle::admit_growth() {
  std::vector<Membership> joined;
  std::vector<TaskIndex> superseded;
  bool ends_search = false;
  for (const auto& generator : generators_) {
    const Growth growth = generator->take_growth();
    joined.insert(joined.end(), growth.joined.begin(), growth.joined.end());
    superseded.insert(superseded.end(), growth.superseded.begin(), growth.superseded.end());
    ends_search |= growth.ends_search;
    for (const Growth::Problem& problem : growth.problems) {
      observer.warn(problem.message, problem.hint);
      has_lost_work_ |= problem.loses_work;
    }
  }
  must_commit_ |= ledger_.admit_new_tasks(std::move(joined));
  for (const TaskIndex index : superseded) discard(index);
  if (ends_search) ledger_.end_search();
}

void Lifecycle::discard(TaskIndex index) {
  mark_cancelled(index) ? stop(index, Urgency::kGentle) : tasks_.set<Idle>(index);
  ledger_.remove(index);
  cards_.forget(index);
  worker_.withdraw_if([&](TaskIndex other) { return other == index; });
  if (const auto checkpoint = campaign.tasks[index].checkpoint)
    stopping_.read_judges_anew(campaign.checkpoints[*checkpoint].writer);
}

// A task's job would find out by itself that what it needs has failed, but only after its wait.
void Lifecycle::retract_doomed() {
  if (is_closed()) return;
  std::vector<TaskIndex> doomed;
  for (const auto& [index, ahead] : tasks_.all<Ahead>()) {
    if (dependencies.readiness(index).verdict == Readiness::Verdict::kDoomed)
      doomed.push_back(index);
  }
  for (const TaskIndex index : doomed) {
    tasks_.set(index, Submitted{tasks_.executor_of(index)});
    stop(index, Urgency::kRetract);
  }
}

void Lifecycle::apply_stop_rules() {
  for (const auto& [index, running] : tasks_.all<Running>()) {
    if (running.stop_reason || running.is_cancelled) continue;
    if (auto verdict = stopping_.verdict(index)) {
      tasks_.find<Running>(index)->stop_reason = std::move(verdict);
      stop(index, Urgency::kEarlyStop);
    }
  }
}

}  // namespace muster
