#include "places/cluster/job/outside_ends.h"

#include <algorithm>

#include <fmt/core.h>

#include "os/process_table.h"

namespace muster {
namespace {

constexpr Duration kSignalLag = std::chrono::seconds(2);

bool is_loss(const Event& event) {
  return std::get<AttemptEnded>(event.what).outcome.ending == Ending::kLost;
}

// A task that was told of the warning may exit with 0 and not have finished.
void amend_for_warning(int signal, const Order& order, Outcome& outcome) {
  const bool was_told = order.saves || order.command.is_job_script;
  if (!was_told || outcome.ending != Ending::kExited || outcome.exit_code != 0) return;
  outcome.ending = order.saves ? Ending::kPreempted : Ending::kTimedOut;
  outcome.reason = fmt::format("it ended after its job was warned by {}, and may not have finished",
                               os::signal_name(signal));
}

}  // namespace

void OutsideEnds::hear(const std::vector<Event>& ends) {
  if (!is_cut_ && std::ranges::any_of(ends, is_loss)) await_signal();
  for (const int signal : signals_.take()) hear(signal);
}

void OutsideEnds::hear(int signal) {
  if (reactions_.pass_on) {
    reactions_.pass_on(signal);
    warning_ = signal;
  } else if (signal == SIGTERM || signal == SIGINT || signal == SIGHUP) {
    take_cut();
  } else if (signal == kWarningSignal) {
    warning_ = signal;
    reactions_.wind_down(Urgency::kSave);
  }
}

void OutsideEnds::take_cut() {
  if (!std::exchange(is_cut_, true)) reactions_.wind_down(Urgency::kGentle);
}

// A cluster signals a job's processes one by one, and may have reached a supervisor first.
void OutsideEnds::await_signal() const {
  os::Poller poller;
  prepare(poller);
  poller.wake_at(os::now() + kSignalLag);
  poller.wait();
}

bool OutsideEnds::judge(const Order& order, Outcome& outcome) {
  heed_cluster(order, outcome);
  return is_cut_ && (outcome.ending == Ending::kLost || outcome.ending == Ending::kCancelled ||
                     outcome.ending == Ending::kExited);
}

void OutsideEnds::heed_cluster(const Order& order, Outcome& outcome) {
  using Reach = Interruption::Reach;
  const bool is_lost = outcome.ending == Ending::kLost;
  const bool was_signalled =
      outcome.ending == Ending::kCancelled || outcome.ending == Ending::kPreempted;
  if (is_cut_ || (outcome.ending != Ending::kExited && !is_lost && !was_signalled)) return;
  const std::optional<Interruption> interruption = side_.interruption_of(order, outcome);
  if (interruption ? interruption->reach == Reach::kJob : is_lost && warning_ == SIGTERM)
    return take_cut();
  if (interruption && interruption->reach == Reach::kJobSoon) reactions_.wind_down(Urgency::kSave);
  if (interruption) {
    outcome.ending = interruption->ending;
    outcome.reason = interruption->reason;
  } else if (warning_) {
    amend_for_warning(*warning_, order, outcome);
  }
}

void OutsideEnds::check_memory(Outcome& outcome) {
  if (outcome.ending != Ending::kExited || outcome.exit_code == 0) return;
  const int64_t kills = os::out_of_memory_kills();
  if (std::exchange(memory_kills_, kills) >= kills) return;
  outcome.ending = Ending::kOutOfMemory;
  outcome.reason = "its job ran out of memory; ask for more";
}

}  // namespace muster
