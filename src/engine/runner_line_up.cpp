// Between two tasks of a millisecond, the way to the runner and back would leave a CPU idle for a
// good part of the time. So while a kind's tasks are that short, each supervisor is given its next
// task early. That one stays pending until the supervisor says that it has started.

#include "engine/runner.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kQuickTask = 5ms;
constexpr int kEnoughQuickOnes = 4;

}  // namespace

void Runner::note_pace(TaskIndex index, const AttemptStarted& start, const Outcome& outcome) {
  const Task& task = campaign.tasks[index];
  const Request& request = start.allocation.request;
  const bool is_plain = !request.gpu.is_wanted() && request.ports == 0 && !task.checkpoint &&
                        !campaign.step_of(task).stop;
  if (is_plain && task.progress.state == State::kDone && outcome.at - start.at < kQuickTask) {
    quick_successes_[task.kind] = std::min(quick_successes_[task.kind] + 1, kEnoughQuickOnes);
  } else if (quick_successes_.contains(task.kind) && --quick_successes_[task.kind] <= 0) {
    quick_successes_.erase(task.kind);
  }
}

void Runner::line_up() {
  if (quick_successes_.empty() || must_commit_ || ledger_.is_closed() ||
      options.capacity.place != Place::kLocal)
    return;
  for (const auto& [running, start] : active_) {
    const auto pace = quick_successes_.find(campaign.tasks[running].kind);
    if (pace == quick_successes_.end() || pace->second < kEnoughQuickOnes - 1 ||
        os::wall_clock() - start.at > kQuickTask ||
        !run.executor().local().can_line_up(start.supervisor)) {
      continue;
    }
    const auto next = scheduler_.take_successor_of(running);
    if (!next || is_held(*next)) continue;
    auto result = dispatcher_.dispatch({*next, start.allocation, start.supervisor}, active_);
    if (auto* withdrawn = std::get_if<Withdrawn>(&result)) {
      ledger_.taken_from_queue(*next);
      ledger_.record(*next, std::move(*withdrawn));
    } else {
      lined_up_.insert(*next);
    }
  }
}

void Runner::take_lined_up(TaskIndex index, Event& event) {
  decide_at_ = Instant();
  if (auto* start = std::get_if<AttemptStarted>(&event.what)) {
    ledger_.taken_from_queue(index);
    scheduler_.adopt(index, start->allocation);
    active_[index] = *start;
    ledger_.record(index, std::move(*start));
    writers_.started(index);
    if (ledger_.is_closed()) stop(index, Urgency::kGentle);
  } else if (being_cancelled_.erase(index) > 0) {
    ledger_.taken_from_queue(index);
    ledger_.record(index, Withdrawn{State::kCancelled, "cancelled before it started"});
  } else {
    scheduler_.enqueue(index);
  }
}

}  // namespace muster
