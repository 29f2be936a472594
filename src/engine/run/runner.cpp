#include "engine/run/runner.h"

#include <algorithm>
#include <csignal>
#include <numeric>
#include <set>

#include <fmt/core.h>

#include "base/strings.h"
#include "engine/run/ahead.h"
#include "os/filesystem.h"
#include "schedule/explain.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using namespace standing;

constexpr Duration kRequestInterval = 1s;  // For a folder that cannot be watched.
constexpr Duration kFullDiskPatience = 2s;
constexpr Duration kKillPatience = 5s;  // For a silent host, or a process stuck in a driver.
constexpr Duration kFeedInterval = 50ms;
constexpr Duration kFeedPatience = 10s;

}  // namespace

Runner::Runner(const Launched& launched, Requests& requests)
    : Launched(launched),
      signals_{SIGINT, SIGTERM},
      request_watch_(run.folder().requests()),
      executors_(run.executors()),
      lifecycle_(launched),
      requests_(requests) {}

Runner::~Runner() {
  if (!has_made_way_) signals_.exit_at_next();
}

std::optional<RunEnd> Runner::run_to_end() {
  try {
    lifecycle_.begin();
    hear_signals();
    obey_requests();
    if (!lifecycle_.is_closed()) retract_outdated();
    if (options.places.submits_ahead) submit_ahead();
    loop();
    if (has_made_way_) return std::nullopt;
    hand_over();
    lifecycle_.finish();
    publish_waits({});
    run.settle();
  } catch (const DiskFullError& error) {
    leave_full_disk(error.what());
  }
  return verdict();
}

void Runner::loop() {
  while (!has_made_way_) {
    start_what_fits();
    hear_news();
    if (!lifecycle_.has_work()) {
      executors_.dismiss_workers();
      if (!executors_.is_busy()) return;
    }
    if (leave_at_ && os::now() >= *leave_at_) {
      observer.warn(
          fmt::format("{} not ended", count_of(std::ssize(lifecycle_.tasks().all<Running>()),
                                               "task has", "tasks have")),
          "the next 'muster run' adopts what is left; if a task's host is gone for good, use "
          "'muster cancel --abandon'");
      return;
    }
    run.commit_if_due();
    wait_for_events();
    make_way_if_fed();
  }
}

void Runner::start_what_fits() {
  const auto waits = lifecycle_.start_what_fits();
  if (waits && !lifecycle_.has_too_many_failures()) publish_waits(*waits);
  if (waits) lifecycle_.settle();
  if (lifecycle_.has_too_many_failures()) publish_failure_limit();
}

void Runner::publish_waits(const std::vector<Wait>& waits) {
  std::map<uint64_t, std::string> reasons;
  for (const Wait& wait : waits) {
    reasons.emplace(campaign.kinds[wait.kind].id,
                    explain(wait, campaign, options.capacity, executors_.chosen().cards()));
  }
  if (reasons == waits_) return;
  // With nothing of ours running, the wait is for someone else, and may be long.
  if (!lifecycle_.tasks().has_tasks_at_executors() && waits_.empty() && !lifecycle_.is_due())
    observer.note(reasons.begin()->second);
  waits_ = std::move(reasons);
  run.store().save_waits(waits_);
}

void Runner::publish_failure_limit() {
  std::map<uint64_t, std::string> reasons;
  for (const Kind& kind : campaign.kinds)
    reasons[kind.id] = "waiting for 'muster run': this launch has reached 'max_failures'";
  if (std::exchange(waits_, reasons) != reasons) run.store().save_waits(waits_);
}

void Runner::wait_for_events() {
  const bool must_look = !request_watch_.works() || run.lock().is_on_network();
  os::Poller poller;
  poller.watch(signals_.fd());
  poller.watch(request_watch_.fd());
  if (must_look) poller.wake_at(next_request_look_);
  if (feed_waits_since_) poller.wake_at(os::now() + kFeedInterval);
  lifecycle_.prepare(poller);
  executors_.prepare(poller);
  for (const auto& time : {leave_at_, run.next_commit(), observer.refresh(os::now())})
    poller.wake_at(time);
  poller.wait();

  lifecycle_.take_events(executors_.collect(poller));
  lifecycle_.work(poller);
  lifecycle_.settle();
  if (poller.is_ready(signals_.fd())) hear_signals();
  if (poller.is_ready(request_watch_.fd()) || (must_look && os::now() >= next_request_look_)) {
    request_watch_.drain();
    next_request_look_ = os::now() + kRequestInterval;
    run.lock().confirm();
    if (must_look) os::refresh_folder(run.folder().requests());
    obey_requests();
  }
}

void Runner::hear_news() {
  bool is_sending = false;
  for (Executor* executor : executors_.all()) {
    const ExecutorNews news = executor->take_news();
    for (const auto& [task, job, words] : news.remarks) {
      const auto index = lifecycle_.index_of(task);
      if (index && lifecycle_.tasks().executor_of(*index) == executor)
        run.store().save_job(task, job, words);
    }
    for (const auto& [message, hint] : news.warnings) observer.warn(message, hint);
    is_sending |= news.is_sending;
    if (!news.refusal && !news.closure) continue;
    lifecycle_.close();
    executor->let_go();
    lifecycle_.take_events(executor->collect({}));
    if (!news.refusal) {
      observer.warn(news.closure->message, news.closure->hint);
      has_lost_place_ = true;
      continue;
    }
    run.settle();
    throw UsageError(news.refusal->message, news.refusal->hint);
  }
  if (!is_sending) hand_over();
}

// Whoever has started the launch in the background may now go, and kill it.
void Runner::hand_over() {
  if (std::exchange(has_handed_over_, true)) return;
  if (std::ranges::any_of(executors_.all(), &Executor::is_queue)) run.commit();
  observer.handed_over();
}

// A task that still waits in the queue would run what the campaign used to say, or go by an earlier
// attempt of a task that it needs.
void Runner::retract_outdated() {
  Executor& executor = executors_.chosen();
  const TaskTable& tasks = lifecycle_.tasks();
  int64_t count = 0;
  // A task comes after those that it needs.
  for (const TaskIndex index : tasks.tasks_at_executors()) {
    const Task& task = campaign.tasks[index];
    if (task.part != Part::kSelected || tasks.executor_of(index) != &executor ||
        tasks.is<Running>(index))
      continue;
    if (!executor.has_other_terms(preview_order(campaign, source, options, task),
                                  campaign.kind_of(task).retries) &&
        !needs_task_that_runs_anew(campaign, task))
      continue;
    lifecycle_.stop(index, Urgency::kRetract);
    lifecycle_.take_events(executor.collect({}));
    ++count;
  }
  if (count == 0) return;
  lifecycle_.settle();
  observer.note(fmt::format("submitting {} anew, for changes since {} queued",
                            count_of(count, "waiting task"), count == 1 ? "it was" : "they were"));
}

void Runner::submit_ahead() {
  start_what_fits();
  if (lifecycle_.is_closed() || lifecycle_.has_too_many_failures()) return;
  const auto is_submitted = [&](TaskIndex other) {
    return lifecycle_.tasks().executor_of(other) == &executors_.chosen();
  };
  std::set<std::string> needing_runner;
  for (TaskIndex index = 0; index < campaign.tasks.size(); ++index) {
    const Task& task = campaign.tasks[index];
    if (task.part != Part::kSelected || task.progress.state != State::kPending) continue;
    const bool waits = dependencies.readiness(index).verdict == Readiness::Verdict::kWaiting;
    if (auto needs = waits ? needs_for_queue(campaign, source, task, is_submitted) : std::nullopt) {
      lifecycle_.submit_ahead(index, std::move(*needs));
    } else {
      needing_runner.insert(fmt::format("'{}'", campaign.step_of(task).name));
    }
  }
  lifecycle_.settle();
  for (const Step& step : campaign.steps) {
    if (step.follows || step.stop) needing_runner.insert(fmt::format("'{}'", step.name));
  }
  const auto warn = [&](const std::string& what) {
    observer.warn("the runner is needed for " + what,
                  "if the runner is killed, the same command picks up where it left off");
  };
  if (!needing_runner.empty()) {
    warn(fmt::format("{}: a cluster cannot follow, stop, pick or pass on metrics by itself",
                     join({needing_runner.begin(), needing_runner.end()}, ", ")));
  }
  if (campaign.is_searching) warn("the search: it chooses each trial by the results so far");
  if (std::ranges::any_of(campaign.kinds,
                          [](const Kind& kind) { return kind.first_memory && kind.retries > 0; }))
    warn("retries whose 'memory' depends on the attempt: a job cannot ask for more by itself");
  if (failure_limit(campaign, options))
    warn("'max_failures': a job does not know how the others have ended");
}

void Runner::obey_requests() {
  for (const CancelRequest& request : take_requests(run.folder())) {
    std::vector<TaskIndex> indices;
    if (request.tasks) {
      for (const TaskId id : *request.tasks) {
        if (const auto index = lifecycle_.index_of(id)) indices.push_back(*index);
      }
    } else {
      if (!lifecycle_.is_closed()) observer.note("the run has been cancelled");
      lifecycle_.close();
      indices.resize(campaign.tasks.size());
      std::iota(indices.begin(), indices.end(), 0);
    }
    lifecycle_.cancel(indices, request.abandon ? Urgency::kAbandon : Urgency::kGentle);
    lifecycle_.settle();
    run.commit();
  }
  if (!feed_waits_since_ && requests_.is_one_waiting()) feed_waits_since_ = os::now();
}

// A launch can be cut off anywhere. But the next one would have to find out what became of a call
// to a cluster, and would not know why a task is being ended.
bool Runner::is_between_calls_and_stops() const {
  const TaskTable& tasks = lifecycle_.tasks();
  return !executors_.is_busy() && !lifecycle_.has_unstored_tasks() &&
         std::ranges::none_of(tasks.all<Submitted>(),
                              [](const auto& task) { return task.second.is_cancelled; }) &&
         std::ranges::none_of(tasks.all<Running>(), [](const auto& task) {
           return task.second.is_cancelled || task.second.stop_reason;
         });
}

void Runner::make_way_if_fed() {
  if (lifecycle_.is_closed()) feed_waits_since_.reset();
  if (!feed_waits_since_ ||
      (!is_between_calls_and_stops() && os::now() < *feed_waits_since_ + kFeedPatience))
    return;
  if (!requests_.accept_one(*this)) {
    if (!requests_.is_one_waiting()) feed_waits_since_.reset();
    return;
  }
  for (Executor* executor : executors_.all()) executor->let_go();
  lifecycle_.take_events(executors_.collect({}));
  lifecycle_.settle();
  run.commit();
  has_made_way_ = true;
}

void Runner::hear_signals() {
  for (size_t count = signals_.take().size(); count > 0; --count) interrupt();
}

void Runner::interrupt() {
  const bool is_second = lifecycle_.is_closed();
  lifecycle_.close();
  leave_queues();
  if (is_second && !leave_at_) leave_at_ = os::now() + kKillPatience;
  for (const TaskIndex index : lifecycle_.tasks().tasks_at_executors())
    lifecycle_.stop(index, is_second ? Urgency::kAtOnce : Urgency::kGentle);

  const auto& running = lifecycle_.tasks().all<Running>();
  if (running.empty()) return;
  Duration time_to_save{};
  for (const auto& [index, attempt] : running) {
    const auto& saves = campaign.kind_of(campaign.tasks[index]).saves;
    if (saves) time_to_save = std::max(time_to_save, saves->grace);
  }
  const std::string tasks = count_of(std::ssize(running), "running task");
  observer.note(is_second
                    ? fmt::format("killing {}", tasks)
                    : fmt::format("interrupted: ending {} within {}; Ctrl-C again kills at once",
                                  tasks, format_duration(time_to_save + options.grace)));
}

void Runner::leave_queues() {
  for (Executor* executor : executors_.all()) executor->let_go();
  lifecycle_.take_events(executors_.collect({}));
  int64_t count = 0;
  for (const TaskIndex index : lifecycle_.tasks().tasks_at_executors()) {
    if (!lifecycle_.tasks().executor_of(index)->keeps_tasks()) continue;
    lifecycle_.leave(index);
    ++count;
  }
  if (count == 0) return;
  observer.note(
      fmt::format("interrupted: {} at the cluster; running again goes on watching, and 'muster "
                  "cancel' removes {}",
                  count_of(count, "task stays", "tasks stay"), count == 1 ? "it" : "them"));
}

// The store cannot be used now. The journals keep all that it lacks, and the next launch reads
// them.
void Runner::leave_full_disk(const std::string& message) {
  Executor& executor = executors_.chosen();
  int64_t running = 0;
  for (const TaskIndex index : lifecycle_.tasks().tasks_at_executors()) {
    if (executor.is_queue() || lifecycle_.tasks().executor_of(index) != &executor) continue;
    if (lifecycle_.tasks().is<Running>(index)) ++running;
    executor.stop(campaign.tasks[index].id, Urgency::kRetract);
  }
  for (const Instant limit = os::now() + kFullDiskPatience; running > 0 && os::now() < limit;) {
    os::Poller poller;
    poller.wake_at(limit);
    executor.prepare(poller);
    poller.wait();
    for (const Event& event : executor.collect(poller)) {
      if (std::holds_alternative<AttemptStarted>(event.what)) ++running;
      if (std::holds_alternative<AttemptEnded>(event.what) && running > 0) --running;
    }
  }
  if (running == 0) throw DiskFullError(message);
  throw DiskFullError(fmt::format("{}; {} still running, and will be adopted", message,
                                  count_of(running, "task is", "tasks are")));
}

RunEnd Runner::verdict() const {
  if (has_lost_place_) return RunEnd::kIncomplete;
  if (lifecycle_.is_closed()) return RunEnd::kInterrupted;
  const bool runs_everything = options.has_selection_that(&Selection::is_everything);
  const bool has_setback = std::ranges::any_of(campaign.tasks, [&](const Task& task) {
    const State state = task.progress.state;
    return task.part == Part::kSelected && !has_succeeded(state) && !task.progress.is_pruned &&
           (has_ended(state) || runs_everything);
  });
  return has_setback || lifecycle_.has_lost_work() ? RunEnd::kIncomplete : RunEnd::kSucceeded;
}

}  // namespace muster
