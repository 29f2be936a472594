#include "engine/runner.h"

#include <algorithm>
#include <csignal>

#include "base/errors.h"
#include "base/strings.h"
#include "schedule/explain.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr TaskIndex kNoTask = UINT32_MAX;
constexpr Duration kRequestInterval = 1s;  // Where requests cannot be watched for.
constexpr Duration kFullDiskPatience = 2s;
constexpr Duration kKillPatience =
    5s;  // For a host that is silent, or a process stuck in a driver.

}  // namespace

Runner::Runner(Campaign& campaign, Dependencies& dependencies, TaskSource& source, OpenRun& run,
               CodeGuard& code, const LaunchOptions& options, RunObserver& observer)
    : campaign_(campaign),
      dependencies_(dependencies),
      run_(run),
      code_(code),
      options_(options),
      observer_(observer),
      signals_{SIGINT, SIGTERM},
      request_watch_(run.folder().requests()),
      scheduler_(campaign, options.capacity),
      metrics_(campaign, run.store(), observer),
      dispatcher_(campaign, source, run, code, metrics_, options.grace),
      overuse_(campaign, observer),
      is_queued_(campaign.tasks.size()) {
  for (TaskIndex index = 0; index < campaign.tasks.size(); ++index) {
    const TaskId id = campaign.tasks[index].id;
    if (id >= index_by_id_.size()) index_by_id_.resize(id + 1, kNoTask);
    index_by_id_[id] = index;
  }
}

Runner::~Runner() { signals_.exit_at_next(); }

RunEnd Runner::run() {
  try {
    take_over();
    loop();
    code_.at_end();
    publish_waits({});
    run_.settle();
  } catch (const DiskFullError& error) {
    leave_full_disk(error.what());
  }
  return verdict();
}

void Runner::take_over() {
  for (const TaskRecord& task : run_.adopted()) {
    const TaskIndex index = index_by_id_[task.id];
    const AttemptStarted& start = active_[index] = task.start.value_or(AttemptStarted());
    scheduler_.adopt(index, start.allocation);
    observer_.adopted(index, start.at);
  }
  for (const TaskId id : run_.unreported_failures()) {
    const auto index = index_of(id);
    if (!index || campaign_.tasks[*index].progress.state != State::kFailed) continue;
    const TaskRecord task = run_.store().task(id).value_or(TaskRecord());
    observer_.changed({*index, State::kFailed, task.reason, task.duration(os::wall_clock())});
  }
  run_.store().for_each_metrics_digest([&](TaskId id, std::optional<uint64_t> digest) {
    if (const auto index = index_of(id)) metrics_.catch_up(*index, digest);
  });
  for (TaskIndex index = 0; index < campaign_.tasks.size(); ++index) {
    consider(index);
    settle();
  }
  for (const CancelRequest& request : take_requests(run_.folder())) cancel(request);
}

void Runner::loop() {
  for (;;) {
    if (std::exchange(may_start_more_, false) && !is_stopping_) start_what_fits();
    if (active_.empty() && (is_stopping_ || (!may_start_more_ && !metrics_.has_backlog()))) return;
    if (leave_at_ && os::now() >= *leave_at_) {
      observer_.warn(
          fmt::format("{} not ended", count_of(std::ssize(active_), "task has", "tasks have")),
          "the next 'muster run' adopts what is left; if a task's host is gone for "
          "good, use 'muster cancel --abandon'");
      return;
    }
    metrics_.work_a_little();
    run_.commit_if_due();
    wait_for_events();
  }
}

void Runner::start_what_fits() {
  const Decisions decisions = scheduler_.decide();
  for (const Placement& placement : decisions.start) {
    is_queued_[placement.task] = false;
    auto result = dispatcher_.dispatch(placement, active_);
    if (auto* start = std::get_if<AttemptStarted>(&result)) {
      active_[placement.task] = *start;
      record(placement.task, std::move(*start));
    } else {
      scheduler_.release(placement.task);
      may_start_more_ = true;
      record(placement.task, std::get<Withdrawn>(std::move(result)));
    }
  }
  publish_waits(decisions.waiting);
  settle();
}

void Runner::publish_waits(const std::vector<Wait>& waits) {
  if (waits == waits_) return;
  waits_ = waits;
  std::map<uint64_t, std::string> reasons;
  for (const Wait& wait : waits) {
    reasons[campaign_.kinds[wait.kind].id] = explain(wait, campaign_, options_.capacity);
  }
  run_.store().save_waits(reasons);
}

void Runner::wait_for_events() {
  const Instant now = os::now();
  const bool must_look = !request_watch_.works() || run_.lock().is_on_network();
  os::Poller poller;
  poller.watch(signals_.fd());
  poller.watch(request_watch_.fd());
  if (must_look) poller.wake_at(next_request_look_);
  if (may_start_more_ || metrics_.has_backlog()) poller.wake_at(now);
  poller.wake_at(leave_at_);
  poller.wake_at(run_.next_commit());
  poller.wake_at(observer_.refresh(now));
  run_.executor().prepare(poller);
  poller.wait();

  // All of them are recorded before anything is committed, since the offsets cover them all.
  const std::vector<Event> events = run_.executor().collect(poller);
  for (const Event& event : events) {
    end_attempt(index_by_id_[event.task], std::get<AttemptEnded>(event.what));
  }
  for (const Event& event : events) {
    const Outcome& outcome = std::get<AttemptEnded>(event.what).outcome;
    if (outcome.ending == Ending::kExited || outcome.ending == Ending::kTimedOut) continue;
    run_.commit();  // A task that brings the machine down must not be retried for ever.
    if (outcome.ending == Ending::kDiskFull || outcome.ending == Ending::kNotStarted) {
      throw DiskFullError(fmt::format("task {}: {}", event.task, outcome.reason));
    }
  }

  if (poller.is_ready(signals_.fd())) {
    for (size_t count = signals_.take().size(); count > 0; --count) interrupt();
  }
  if (poller.is_ready(request_watch_.fd()) || (must_look && os::now() >= next_request_look_)) {
    request_watch_.drain();
    next_request_look_ = os::now() + kRequestInterval;
    run_.lock().confirm();
    for (const CancelRequest& request : take_requests(run_.folder())) cancel(request);
  }
}

void Runner::end_attempt(TaskIndex index, const AttemptEnded& end) {
  const AttemptStarted start = std::move(active_.extract(index).mapped());
  scheduler_.release(index);
  may_start_more_ = true;
  const bool was_timed = end.outcome.cpu_time.has_value();
  record(index, end, was_timed ? std::optional(end.outcome.at - start.at) : std::nullopt);
  overuse_.check(campaign_.tasks[index], start, end.outcome);

  // It failed by itself just before the cancellation reached it, and must not be retried.
  if (being_cancelled_.erase(index) > 0) record(index, Withdrawn{State::kCancelled, "cancelled"});
  unsettled_.push_back(index);
  settle();
}

void Runner::record(TaskIndex index, What what, std::optional<Duration> duration) {
  Task& task = campaign_.tasks[index];
  const State before = task.progress.state;
  const Event event{task.id, std::move(what)};
  if (!apply(task.progress, event, campaign_.kind_of(task).retries)) return;

  TaskChange change{index, before, reason_after(task.progress, event), duration};
  run_.store().save_event(event, task.progress, change.reason);
  if (is_active(before) && has_ended(task.progress.state)) change.metrics = metrics_.collect(index);
  observer_.changed(change);
  std::ranges::copy(dependencies_.update(index), std::back_inserter(unsettled_));
}

// A list and not recursion, since one failure may skip a chain of any length.
void Runner::settle() {
  for (size_t i = 0; i < unsettled_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
    const TaskIndex index = unsettled_[i];
    const Task& task = campaign_.tasks[index];
    if (!is_stopping_ && task.progress.state == State::kPending && !task.gates.empty()) {
      run_.store().save_reason(task.id, explain(dependencies_.readiness(index), campaign_));
    }
    consider(index);
  }
  unsettled_.clear();
}

void Runner::consider(TaskIndex index) {
  const Task& task = campaign_.tasks[index];
  if (is_stopping_ || task.part != Part::kSelected || task.progress.state != State::kPending ||
      is_queued_[index]) {
    return;
  }
  const Readiness readiness = dependencies_.readiness(index);
  if (readiness.verdict == Readiness::Verdict::kReady) {
    is_queued_[index] = true;
    may_start_more_ = true;
    scheduler_.enqueue(index);
  } else if (readiness.verdict == Readiness::Verdict::kDoomed) {
    record(index, Withdrawn{State::kSkipped, explain(readiness, campaign_)});
  }
}

void Runner::interrupt() {
  const bool is_second = std::exchange(is_stopping_, true);
  if (is_second && !leave_at_) leave_at_ = os::now() + kKillPatience;
  for (const auto& [index, start] : active_) {
    run_.executor().stop(campaign_.tasks[index].id,
                         is_second ? Urgency::kAtOnce : Urgency::kGentle);
  }
  if (active_.empty()) return;
  const std::string tasks = count_of(std::ssize(active_), "running task");
  observer_.note(is_second
                     ? fmt::format("killing {}", tasks)
                     : fmt::format("interrupted: ending {} within {}; Ctrl-C again kills at once",
                                   tasks, format_duration(options_.grace)));
}

void Runner::cancel(const CancelRequest& request) {
  const auto cancel_one = [&](TaskIndex index) {
    if (active_.contains(index)) {
      being_cancelled_.insert(index);
      run_.executor().stop(campaign_.tasks[index].id,
                           request.abandon ? Urgency::kAbandon : Urgency::kGentle);
    } else {
      record(index, Withdrawn{State::kCancelled, "cancelled before it started"});
    }
  };
  if (request.tasks) {
    for (const TaskId id : *request.tasks) {
      if (const auto index = index_of(id)) cancel_one(*index);
    }
  } else {
    if (!std::exchange(is_stopping_, true)) observer_.note("the run has been cancelled");
    for (TaskIndex index = 0; index < campaign_.tasks.size(); ++index) cancel_one(index);
  }
  scheduler_.withdraw_if(
      [&](TaskIndex index) { return campaign_.tasks[index].progress.state != State::kPending; });
  may_start_more_ = true;
  settle();
  run_.commit();
}

// The store cannot be used now. The journals keep all that it lacks, and the next launch reads
// them.
void Runner::leave_full_disk(const std::string& message) {
  size_t running = active_.size();
  for (const Instant limit = os::now() + kFullDiskPatience; running > 0 && os::now() < limit;) {
    os::Poller poller;
    poller.wake_at(limit);
    run_.executor().prepare(poller);
    poller.wait();
    running -= std::min(running, run_.executor().collect(poller).size());
  }
  if (running == 0) throw DiskFullError(message);
  throw DiskFullError(fmt::format("{}; {} still running, and will be adopted", message,
                                  count_of(static_cast<int64_t>(running), "task is", "tasks are")));
}

std::optional<TaskIndex> Runner::index_of(TaskId id) const {
  if (id >= index_by_id_.size() || index_by_id_[id] == kNoTask) return std::nullopt;
  return index_by_id_[id];
}

RunEnd Runner::verdict() const {
  if (is_stopping_) return RunEnd::kInterrupted;
  const bool has_setback = std::ranges::any_of(campaign_.tasks, [&](const Task& task) {
    const State state = task.progress.state;
    return task.part == Part::kSelected && !has_succeeded(state) &&
           (has_ended(state) || options_.selection.is_everything());
  });
  return has_setback ? RunEnd::kIncomplete : RunEnd::kSucceeded;
}

}  // namespace muster
