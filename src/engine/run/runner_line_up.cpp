// Between two tasks of a millisecond, the way to the runner and back would leave a CPU idle for a
// good part of the time, and to wake the runner for each would cost more than its work does. So
// while a kind's tasks are that short, they are lined up at the supervisors, which report on
// several at once. Such a task stays pending until its supervisor says that it has started.

#include "engine/run/runner.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kQuickTask = 5ms;
constexpr size_t kLongestLineup = 32;
// A lineup grows slowly, and shrinks fast after a task that is slow or fails.
constexpr size_t kSuccessesPerPlace = 4;
constexpr size_t kShrinkFactor = 4;

}  // namespace

void Runner::note_pace(TaskIndex index, const AttemptStarted& start, const Outcome& outcome) {
  const Task& task = campaign.tasks[index];
  const Request& request = start.allocation.request;
  const bool is_plain = !request.gpu.is_wanted() && request.ports == 0 && !task.checkpoint &&
                        !campaign.step_of(task).stop;
  if (is_plain && task.progress.state == State::kDone && outcome.at - start.at < kQuickTask) {
    size_t& successes = quick_successes_[task.kind];
    successes = std::min(successes + 1, kLongestLineup * kSuccessesPerPlace);
  } else if (const auto pace = quick_successes_.find(task.kind); pace != quick_successes_.end()) {
    pace->second /= kShrinkFactor;
    if (pace->second == 0) quick_successes_.erase(pace);
  }
}

void Runner::line_up() {
  if (quick_successes_.empty() || must_commit_ || ledger_.is_closed() ||
      source.stops_at_failure() || options.capacity.place != Place::kLocal)
    return;
  // In turns, so that tasks start nearly in their order, and the last ones are shared out.
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    for (const auto& [running, start] : active_) has_grown |= line_up_behind(running, start);
  }
}

bool Runner::line_up_behind(TaskIndex running, const AttemptStarted& start) {
  const auto pace = quick_successes_.find(campaign.tasks[running].kind);
  if (pace == quick_successes_.end() || os::wall_clock() - start.at > kQuickTask) return false;
  const auto length = run.executor().local().lineup_length(start.supervisor);
  if (!length || *length >= pace->second / kSuccessesPerPlace) return false;

  const auto next = scheduler_.take_successor_of(running);
  if (!next || is_held(*next)) return false;
  auto result = dispatcher_.dispatch({*next, start.allocation, start.supervisor}, active_);
  if (auto* withdrawn = std::get_if<Withdrawn>(&result)) {
    ledger_.taken_from_queue(*next);
    ledger_.record(*next, std::move(*withdrawn));
    decide_at_ = Instant();
    return false;
  }
  lined_up_.insert(*next);
  return true;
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
