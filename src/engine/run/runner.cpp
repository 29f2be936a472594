#include "engine/run/runner.h"

#include <algorithm>
#include <csignal>

#include "base/errors.h"
#include "base/strings.h"
#include "os/path.h"
#include "schedule/explain.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kRequestInterval = 1s;  // Where requests cannot be watched for.
constexpr Duration kFullDiskPatience = 2s;
constexpr Duration kKillPatience = 5s;  // For a silent host, or a process stuck in a driver.
constexpr Duration kLockInterval = 2ms;
constexpr Duration kHeldInterval = 250ms;

// A task that asks to be started again this often and this soon is not getting anywhere.
constexpr int kMostQuickRestarts = 100;
constexpr Duration kQuickRestart = 1s;

}  // namespace

Runner::Runner(const Launched& launched)
    : Launched(launched),
      signals_{SIGINT, SIGTERM},
      request_watch_(run.folder().requests()),
      scheduler_(campaign, options.capacity),
      metrics_(
          campaign, run.store(), observer,
          [this](TaskIndex task, const MetricReader& reader) { stopping_.read(task, reader); }),
      ledger_(campaign, dependencies, scheduler_, run.store(), metrics_, options, observer),
      dispatcher_(campaign, source, run, code, checkpoints, gpus, metrics_, options),
      writers_(campaign, checkpoints),
      stopping_(campaign, checkpoints, metrics_),
      overuse_(campaign, observer) {}

Runner::~Runner() { signals_.exit_at_next(); }

RunEnd Runner::run_to_end() {
  try {
    take_over();
    loop();
    if (!std::exchange(has_handed_over_, true)) observer.handed_over();
    release_checkpoints();
    checkpoints.holder().clear_away();
    publish_waits({});
    run.settle();
  } catch (const DiskFullError& error) {
    leave_full_disk(error.what());
  }
  return verdict();
}

void Runner::take_over() {
  for (const TaskRecord& task : run.adopted()) {
    const TaskIndex index = index_of(task.id);
    if (!task.batch.empty()) {
      at_cluster_.insert(index);
      if (!campaign.tasks[index].gates.empty()) ahead_.insert(index);
      if (options.capacity.place != Place::kLocal) scheduler_.adopt(index, {});
      if (!task.start || task.outcome) continue;
    }
    const AttemptStarted& start = active_[index] = task.start.value_or(AttemptStarted());
    if (task.batch.empty()) scheduler_.adopt(index, start.allocation);
    if (task.batch.empty())
      gpus.claim(index, start, os::join_path(run.folder().supervisors(), start.supervisor), true);
    metrics_.started(index);
    writers_.started(index);
    observer.adopted(index, start.at);
  }
  for (const TaskId id : run.unreported_failures()) {
    const auto index = ledger_.index_of(id);
    if (!index || campaign.tasks[*index].progress.state != State::kFailed) continue;
    const TaskRecord task = run.store().task(id).value_or(TaskRecord());
    observer.changed({*index, State::kFailed, task.reason, task.duration(os::wall_clock())});
  }
  metrics_.catch_up([&](TaskId id) { return ledger_.index_of(id); });
  stopping_.catch_up();
  ledger_.open();
  source.began(campaign);
  settle();
  for (const CancelRequest& request : take_requests(run.folder())) cancel(request);
  retract_doomed();
  retract_outdated();
  if (options.clusters.submits_ahead) submit_ahead();
}

TaskIndex Runner::index_of(TaskId id) const {
  if (const auto index = ledger_.index_of(id)) return *index;
  throw FatalError(fmt::format("there is word of task {}, which this run does not have", id),
                   "the run's .muster folder may hold files of another run");
}

void Runner::loop() {
  for (;;) {
    if (decide_at_ && os::now() >= *decide_at_) start_what_fits();
    hear_clusters();
    if (!has_work()) return;
    if (leave_at_ && os::now() >= *leave_at_) {
      observer.warn(
          fmt::format("{} not ended", count_of(std::ssize(active_), "task has", "tasks have")),
          "the next 'muster run' adopts what is left; if a task's host is gone for good, use "
          "'muster cancel --abandon'");
      return;
    }
    run.commit_if_due();
    wait_for_events();
  }
}

bool Runner::has_work() const {
  if (!has_left_clusters_ && (!at_cluster_.empty() || run.executor().has_jobs_to_remove()))
    return true;
  return !active_.empty() || !lined_up_.empty() ||
         (!ledger_.is_closed() &&
          (scheduler_.has_queue() || metrics_.has_backlog() || checkpoints.holder().is_busy() ||
           (options.waits_for_held && !held_.empty())));
}

void Runner::start_what_fits() {
  decide_at_.reset();
  if (ledger_.is_closed()) return;
  // A journal names a task by its id, so that id must be safe in the store first.
  if (std::exchange(must_commit_, false)) run.commit_unpublished();

  const auto lock = scheduler_.has_queue_for_gpus() ? gpus.begin_decision() : os::Fd();
  if (!lock) {
    decide_at_ = os::now() + kLockInterval;
    return;
  }
  const Decisions decisions = scheduler_.decide(gpus.state());
  for (const Placement& placement : decisions.start) start(placement);
  publish_waits(decisions.waiting);
  settle();
  line_up();
}

void Runner::start(const Placement& placement, std::vector<NeededTask> needs) {
  const TaskIndex index = placement.task;
  if (is_held(index)) return;
  ledger_.taken_from_queue(index);
  std::optional<Withdrawn> objection = checkpoints.objection(campaign.tasks[index]);
  if (const auto verdict = stopping_.verdict(index); verdict && !objection) {
    objection = {State::kStopped, "stopped early: " + *verdict};
  }
  Dispatcher::Result result =
      objection ? *objection : dispatcher_.dispatch(placement, active_, std::move(needs));
  if (auto* started = std::get_if<AttemptStarted>(&result)) {
    active_[index] = *started;
    ledger_.record(index, std::move(*started));
    writers_.started(index);
  } else if (auto* queued = std::get_if<Queued>(&result)) {
    at_cluster_.insert(index);
    ledger_.record(index, std::move(*queued));
  } else {
    scheduler_.release(index);
    decide_at_ = Instant();
    ledger_.record(index, std::get<Withdrawn>(std::move(result)));
  }
}

// To the ledger it stays in the queue.
bool Runner::is_held(TaskIndex index) {
  const bool awaits_copy = checkpoints.is_being_copied(campaign.tasks[index]);
  const auto reason =
      awaits_copy ? "waiting for a copy of its checkpoint" : source.hold(campaign, index);
  if (!reason) return false;
  scheduler_.release(index);
  decide_at_ = Instant();
  held_.insert(index);
  run.store().save_reason(campaign.tasks[index].id, *reason);
  return true;
}

void Runner::release_held() {
  if (held_.empty() || ledger_.is_closed()) return;
  next_held_look_ = os::now() + kHeldInterval;
  std::vector<TaskIndex> released = source.released(campaign);
  std::ranges::copy_if(held_, std::back_inserter(released), [&](TaskIndex index) {
    return campaign.tasks[index].checkpoint && !checkpoints.is_being_copied(campaign.tasks[index]);
  });
  for (const TaskIndex index : released) {
    if (held_.erase(index) == 0) continue;
    scheduler_.enqueue(index);
    decide_at_ = Instant();
  }
}

void Runner::publish_waits(const std::vector<Wait>& waits) {
  std::map<uint64_t, std::string> reasons;
  for (const Wait& wait : waits) {
    reasons[campaign.kinds[wait.kind].id] = explain(wait, campaign, options.capacity, gpus.state());
  }
  if (reasons == waits_) return;
  // With nothing of ours running, the wait is for someone else, and may be long.
  if (active_.empty() && at_cluster_.empty() && waits_.empty() && !decide_at_)
    observer.note(reasons.begin()->second);
  waits_ = std::move(reasons);
  run.store().save_waits(waits_);
}

void Runner::wait_for_events() {
  const bool must_look = !request_watch_.works() || run.lock().is_on_network();
  const bool awaits_cards = !ledger_.is_closed() && scheduler_.has_queue_for_gpus();
  const auto next_sample = gpus.next_sample(awaits_cards);
  os::Poller poller;
  poller.watch(signals_.fd());
  poller.watch(request_watch_.fd());
  if (must_look) poller.wake_at(next_request_look_);
  if (!held_.empty() && !ledger_.is_closed()) poller.wake_at(next_held_look_);
  for (const auto& time : {decide_at_, leave_at_, next_sample, metrics_.next_work(),
                           run.next_commit(), observer.refresh(os::now())}) {
    poller.wake_at(time);
  }
  writers_.prepare(poller);
  checkpoints.holder().prepare(poller);
  run.executor().prepare(poller);
  poller.wait();

  take_events(run.executor().collect(poller));
  writers_.look(poller);
  checkpoints.holder().work(poller);
  metrics_.work();
  settle();
  if (os::now() >= next_held_look_ || !campaign.checkpoints.empty()) release_held();
  if (next_sample && os::now() >= *next_sample && !decide_at_) {
    if (awaits_cards) {
      decide_at_ = Instant();  // A decision takes its own sample.
    } else {
      gpus.sample();
    }
  }

  if (poller.is_ready(signals_.fd())) {
    for (size_t count = signals_.take().size(); count > 0; --count) interrupt();
  }
  if (poller.is_ready(request_watch_.fd()) || (must_look && os::now() >= next_request_look_)) {
    request_watch_.drain();
    next_request_look_ = os::now() + kRequestInterval;
    run.lock().confirm();
    for (const CancelRequest& request : take_requests(run.folder())) cancel(request);
  }
}

// All of them are recorded before anything is committed, since the offsets cover them all.
void Runner::take_events(std::vector<Event> events) {
  bool must_commit = false;
  std::optional<std::string> full_disk;
  for (Event& event : events) {
    const TaskIndex index = index_of(event.task);
    const bool is_local = !at_cluster_.contains(index);
    if (!is_local && has_left_clusters_) continue;
    take_event(index, event);
    const auto* end = std::get_if<AttemptEnded>(&event.what);
    const Ending ending = end != nullptr ? end->outcome.ending : Ending::kExited;
    // A task that brings the machine down must not be retried for ever.
    must_commit |= is_local && ending != Ending::kExited && ending != Ending::kTimedOut &&
                   ending != Ending::kPaused;
    if (ending == Ending::kDiskFull || ending == Ending::kNotStarted) {
      full_disk = fmt::format("task {}: {}", event.task, end->outcome.reason);
    }
  }
  if (must_commit || full_disk) run.commit();
  if (full_disk) throw DiskFullError(*full_disk);
}

void Runner::take_event(TaskIndex index, Event& event) {
  if (lined_up_.erase(index) > 0) {
    take_lined_up(index, event);
  } else if (auto* end = std::get_if<AttemptEnded>(&event.what)) {
    end_attempt(index, *end);
  } else if (auto* start = std::get_if<AttemptStarted>(&event.what)) {
    begin_at_cluster(index, std::move(*start));
  } else if (auto* returned = std::get_if<Returned>(&event.what)) {
    take_back(index, std::move(*returned));
  } else {
    ledger_.record(index, std::move(event.what));
  }
}

void Runner::end_attempt(TaskIndex index, AttemptEnded& end) {
  const AttemptStarted start = std::move(active_.extract(index).mapped());
  if (!end.stays) scheduler_.release(index);
  if (!end.stays && at_cluster_.erase(index) > 0 && end.outcome.exit_code == 0) {
    dispatcher_.note_success(campaign.tasks[index], end.outcome.at - start.at);
  }
  decide_at_ = Instant();
  correct_ending(index, start, end.outcome);

  const bool was_timed = end.outcome.cpu_time.has_value();
  ledger_.record(index, end, was_timed ? std::optional(end.outcome.at - start.at) : std::nullopt);
  overuse_.check(campaign.tasks[index], start, end.outcome);
  note_pace(index, start, end.outcome);
  // It ended by itself just before the cancellation reached it, and must not be retried.
  if (!end.stays && being_cancelled_.erase(index) > 0)
    ledger_.record(index, Withdrawn{State::kCancelled, "cancelled"});

  // Before anything is settled, so that no task starts without the writer's last checkpoints.
  writers_.ended(index, end.outcome);
  admit_checkpoints();
}

// With what the runner knows and the supervisor does not.
void Runner::correct_ending(TaskIndex index, const AttemptStarted& start, Outcome& outcome) {
  const auto stop_reason = being_stopped_.extract(index);
  const bool was_ended = outcome.ending == Ending::kStopped || outcome.ending == Ending::kCancelled;
  if (stop_reason && was_ended) {
    outcome.ending = Ending::kStopped;
    outcome.reason = "stopped early: " + stop_reason.mapped();
  }
  if (outcome.ending != Ending::kSaved || outcome.at - start.at >= kQuickRestart) {
    quick_restarts_.erase(index);
  } else if (++quick_restarts_[index] > kMostQuickRestarts) {
    outcome.ending = Ending::kExited;
    outcome.reason = fmt::format(
        "it asked to be started again {} times, each within {} (exit code {})", kMostQuickRestarts,
        format_duration(kQuickRestart), outcome.exit_code.value_or(0));
  }
  checkpoints.check_reading(campaign.tasks[index], outcome);
  gpus.release(index, outcome);
}

void Runner::admit_checkpoints() {
  checkpoints.save(run.store());
  for (const TaskIndex index : checkpoints.take_superseded()) discard(index);
  must_commit_ |= ledger_.admit_new_tasks(source, checkpoints.take_joined());
  for (const FollowedCheckpoints::Problem& problem : checkpoints.take_problems()) {
    observer.warn(problem.message, problem.hint);
    has_lost_work_ |= problem.loses_work;
  }
}

// The task is no longer the campaign's, and whatever it has found does not count.
void Runner::discard(TaskIndex index) {
  if (active_.contains(index) || at_cluster_.contains(index)) {
    being_cancelled_.insert(index);
    stop(index, Urgency::kGentle);
  }
  ledger_.remove(index);
  scheduler_.withdraw_if([&](TaskIndex other) { return other == index; });
  held_.erase(index);
  if (const auto checkpoint = campaign.tasks[index].checkpoint)
    stopping_.read_judges_anew(campaign.checkpoints[*checkpoint].writer);
}

void Runner::release_checkpoints() {
  checkpoints.holder().release_unneeded(
      [this](TaskIndex task, std::string_view name) { return metrics_.value(task, name); });
}

void Runner::settle() {
  for (bool has_changed = true; has_changed;) {
    admit_checkpoints();
    const std::vector<TaskIndex> ended = ledger_.settle();
    for (const TaskIndex index : ended) {
      stopping_.changed(index);
      source.ended(campaign, index);
      checkpoints.task_ended(campaign.tasks[index]);
    }
    if (!ended.empty()) release_checkpoints();
    has_changed = !ended.empty();
    if (has_changed) release_held();
    if (std::ranges::any_of(ended, [&](TaskIndex index) {
          return !has_succeeded(campaign.tasks[index].progress.state);
        }))
      retract_doomed();
  }
  if (ledger_.take_news()) decide_at_ = Instant();
  if (!stopping_.take_news() || ledger_.is_closed()) return;

  for (const auto& [index, start] : active_) {
    if (being_stopped_.contains(index) || being_cancelled_.contains(index)) continue;
    if (auto verdict = stopping_.verdict(index)) {
      being_stopped_[index] = std::move(*verdict);
      stop(index, Urgency::kEarlyStop);
    }
  }
}

void Runner::stop(TaskIndex index, Urgency urgency) {
  writers_.is_being_ended(index);
  run.executor().stop(campaign.tasks[index].id, urgency);
}

void Runner::interrupt() {
  const bool is_second = ledger_.is_closed();
  ledger_.close();
  leave_clusters();
  if (is_second && !leave_at_) leave_at_ = os::now() + kKillPatience;
  for (const TaskIndex index : lined_up_) stop(index, Urgency::kGentle);
  Duration time_to_save{};
  for (const auto& [index, start] : active_) {
    stop(index, is_second ? Urgency::kAtOnce : Urgency::kGentle);
    const auto& saves = campaign.kind_of(campaign.tasks[index]).saves;
    if (saves) time_to_save = std::max(time_to_save, saves->grace);
  }
  if (active_.empty()) return;
  const std::string tasks = count_of(std::ssize(active_), "running task");
  observer.note(is_second
                    ? fmt::format("killing {}", tasks)
                    : fmt::format("interrupted: ending {} within {}; Ctrl-C again kills at once",
                                  tasks, format_duration(time_to_save + options.grace)));
}

void Runner::cancel(const CancelRequest& request) {
  const auto cancel_one = [&](TaskIndex index) {
    if (active_.contains(index) || lined_up_.contains(index) || at_cluster_.contains(index)) {
      being_cancelled_.insert(index);
      stop(index, request.abandon ? Urgency::kAbandon : Urgency::kGentle);
    } else if (campaign.tasks[index].part != Part::kRemoved) {
      ledger_.record(index, Withdrawn{State::kCancelled, "cancelled before it started"});
    }
  };
  if (request.tasks) {
    for (const TaskId id : *request.tasks) {
      if (const auto index = ledger_.index_of(id)) cancel_one(*index);
    }
  } else {
    if (!ledger_.is_closed()) observer.note("the run has been cancelled");
    ledger_.close();
    for (TaskIndex index = 0; index < campaign.tasks.size(); ++index) cancel_one(index);
  }
  const auto is_withdrawn = [&](TaskIndex index) {
    return campaign.tasks[index].progress.state != State::kPending;
  };
  scheduler_.withdraw_if(is_withdrawn);
  std::erase_if(held_, is_withdrawn);
  decide_at_ = Instant();
  settle();
  run.commit();
}

// The store cannot be used now. The journals keep all that it lacks, and the next launch reads
// them.
void Runner::leave_full_disk(const std::string& message) {
  for (const TaskIndex index : lined_up_)
    run.executor().local().stop(campaign.tasks[index].id, Urgency::kRetract);
  size_t running = at_cluster_.empty() ? active_.size() : 0;
  for (const Instant limit = os::now() + kFullDiskPatience; running > 0 && os::now() < limit;) {
    os::Poller poller;
    poller.wake_at(limit);
    run.executor().local().prepare(poller);
    poller.wait();
    for (const Event& event : run.executor().local().collect(poller)) {
      if (std::holds_alternative<AttemptStarted>(event.what)) ++running;
      if (std::holds_alternative<AttemptEnded>(event.what) && running > 0) --running;
    }
  }
  if (running == 0) throw DiskFullError(message);
  throw DiskFullError(fmt::format("{}; {} still running, and will be adopted", message,
                                  count_of(static_cast<int64_t>(running), "task is", "tasks are")));
}

RunEnd Runner::verdict() const {
  if (ledger_.is_closed()) return RunEnd::kInterrupted;
  const bool has_setback = std::ranges::any_of(campaign.tasks, [&](const Task& task) {
    const State state = task.progress.state;
    return task.part == Part::kSelected && !has_succeeded(state) && !task.progress.is_pruned &&
           (has_ended(state) || options.selection.is_everything());
  });
  return has_setback || has_lost_work_ ? RunEnd::kIncomplete : RunEnd::kSucceeded;
}

}  // namespace muster
