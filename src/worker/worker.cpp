#include "worker/worker.h"

#include <algorithm>

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLockInterval = 2ms;
constexpr Duration kQuickTask = 5ms;
constexpr size_t kMostBehindOne = 32;
// A queue grows slowly, and shrinks fast after a task that is slow or fails.
constexpr size_t kSuccessesPerQueuedTask = 4;
constexpr size_t kShrinkFactor = 4;

// Whether nothing about the task's start depends on the moment.
bool can_wait_behind(const Campaign& campaign, const Task& task) {
  const Request& request = campaign.kind_of(task).request;
  return !request.gpu.is_wanted() && request.ports == 0 && !task.checkpoint &&
         !campaign.step_of(task).stop;
}

}  // namespace

void Worker::enqueue(TaskIndex ready) {
  scheduler_.enqueue(ready);
  decide_at_ = Instant();
}

void Worker::withdraw_if(const std::function<bool(TaskIndex)>& unwanted) {
  scheduler_.withdraw_if(unwanted);
  decide_at_ = Instant();
}

void Worker::hear(TaskIndex task, const Event::What& what) {
  const bool was_behind = behind_others_.erase(task) > 0;
  const auto* end = std::get_if<AttemptEnded>(&what);
  if (const auto* start = std::get_if<AttemptStarted>(&what)) {
    if (was_behind) scheduler_.adopt(task, start->allocation);
    if (!executor_.is_queue() && can_wait_behind(campaign_, campaign_.tasks[task]))
      leaders_[task] = {.at = start->at, .allocation = start->allocation};
  } else if (end != nullptr || std::holds_alternative<Returned>(what)) {
    if (end != nullptr) note_pace(task, end->outcome);
    if (end == nullptr || !end->stays) scheduler_.release(task);
    leaders_.erase(task);
    decide_at_ = Instant();
  }
}

void Worker::prepare(os::Poller& poller) const {
  if (!is_closed_) poller.wake_at(decide_at_);
}

std::optional<std::vector<Wait>> Worker::start_what_fits() {
  decide_at_.reset();
  const auto lock = scheduler_.has_ready_gpu_tasks() ? executor_.lock_cards() : os::Fd();
  if (!lock) {
    decide_at_ = os::now() + kLockInterval;
    return std::nullopt;
  }
  Decisions decisions = scheduler_.decide(executor_.cards());
  for (Placement& placement : decisions.start) {
    if (feed_.start({placement.task, std::move(placement.allocation)})) continue;
    scheduler_.release(placement.task);
    decide_at_ = Instant();
  }
  fill_short_queues();
  if (!decide_at_ && scheduler_.has_ready_gpu_tasks()) decide_at_ = executor_.next_look_at_cards();
  return std::move(decisions.waiting);
}

void Worker::note_pace(TaskIndex task, const Outcome& outcome) {
  const auto leader = leaders_.find(task);
  if (leader == leaders_.end()) return;
  const KindIndex kind = campaign_.tasks[task].kind;
  const bool has_succeeded = outcome.ending == Ending::kExited && outcome.exit_code == 0;
  size_t& successes = quick_successes_[kind];
  successes = has_succeeded && outcome.at - leader->second.at < kQuickTask
                  ? std::min(successes + 1, kMostBehindOne * kSuccessesPerQueuedTask)
                  : successes / kShrinkFactor;
  if (successes == 0) quick_successes_.erase(kind);
}

// In turns, so that tasks start nearly in their order, and the last ones are shared out.
void Worker::fill_short_queues() {
  if (quick_successes_.empty() || !feed_.allows_short_queue()) return;
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    for (const auto& [running, start] : leaders_) has_grown |= queue_behind(running, start);
  }
}

bool Worker::queue_behind(TaskIndex running, const AttemptStarted& start) {
  const Task& leader = campaign_.tasks[running];
  const auto pace = quick_successes_.find(leader.kind);
  if (pace == quick_successes_.end() || os::wall_clock() - start.at > kQuickTask) return false;
  const auto length = executor_.short_queue_length(leader.id);
  if (!length || *length >= pace->second / kSuccessesPerQueuedTask) return false;
  const auto next = scheduler_.take_successor_of(running);
  if (!next) return false;
  if (!feed_.start({.task = *next, .allocation = start.allocation, .behind = leader.id})) {
    decide_at_ = Instant();
    return false;
  }
  behind_others_.insert(*next);
  return true;
}

}  // namespace muster
