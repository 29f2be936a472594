#include "worker/worker.h"

#include <algorithm>

#include "worker/run_board.h"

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

Worker::Worker(const Campaign& campaign, const Capacity& capacity, Executor& executor, Feed& feed,
               const Forecast* forecast)
    : campaign_(campaign),
      executor_(executor),
      feed_(feed),
      board_(executor.run_board()),
      scheduler_(
          campaign, capacity,
          executor.is_queue() ? IntakeLimit(std::bind_front(&Executor::takes, &executor)) : nullptr,
          forecast) {}

bool Worker::is_due() const {
  return (decide_at_ && os::now() >= *decide_at_) || executor_.intake_changes() != intake_changes_;
}

void Worker::close() {
  is_closed_ = true;
  withdraw_if([](TaskIndex) { return true; });
}

void Worker::enqueue(TaskIndex ready) {
  if (is_closed_) return;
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

std::optional<std::vector<Wait>> Worker::start_what_fits() {
  decide_at_.reset();
  intake_changes_ = executor_.intake_changes();
  const auto lock = scheduler_.has_ready_gpu_tasks() ? executor_.lock_cards() : os::Fd();
  auto decisions = lock ? decide() : std::nullopt;
  if (!decisions) {
    decide_at_ = os::now() + kLockInterval;
    return std::nullopt;
  }
  for (Placement& placement : decisions->start) {
    placement.allocation.cpu_share = scheduler_.cpu_share(placement.task, executor_.cards());
    if (feed_.start({.task = placement.task, .allocation = std::move(placement.allocation)}))
      continue;
    scheduler_.release(placement.task);
    decide_at_ = Instant();
  }
  fill_short_queues();
  if (!decide_at_) decide_at_ = next_look(decisions->waiting);
  if (is_closed_) return std::nullopt;
  return std::move(decisions->waiting);
}

// What has been decided is posted before any of it starts.
std::optional<Decisions> Worker::decide() {
  const GpuState& gpus = executor_.cards();
  if (board_ == nullptr || board_->is_alone()) return scheduler_.decide(gpus, {os::now()});
  if (!board_->lock()) return std::nullopt;
  std::optional<Decisions> decisions;
  if (auto others = board_->read()) {
    is_waited_for_ =
        std::ranges::any_of(*others, [](const RunClaim& run) { return !run.wanted.empty(); });
    decisions = scheduler_.decide(gpus, {os::now(), board_->own(), std::move(*others)});
  }
  board_->post(scheduler_.claim(board_->own(), gpus));
  return decisions;
}

// A look at the cards includes one at the other runs, and costs more.
std::optional<Instant> Worker::next_look(const std::vector<Wait>& waits) const {
  const auto at_cards =
      scheduler_.has_ready_gpu_tasks() ? executor_.next_look_at_cards() : std::nullopt;
  const bool waits_for_run = std::ranges::count(waits, Shortage::kOtherRun, &Wait::shortage) > 0;
  const auto at_runs =
      board_ != nullptr ? board_->next_look(waits_for_run && !at_cards) : std::nullopt;
  return at_cards && at_runs ? std::min(at_cards, at_runs) : at_cards ? at_cards : at_runs;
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
  if (quick_successes_.empty() || is_waited_for_ || !feed_.allows_short_queue()) return;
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
  Allocation allocation = start.allocation;
  allocation.cpu_share = scheduler_.cpu_share(*next, executor_.cards());
  if (!feed_.start({.task = *next, .allocation = std::move(allocation), .behind = leader.id})) {
    decide_at_ = Instant();
    return false;
  }
  behind_others_.insert(*next);
  return true;
}

}  // namespace muster
