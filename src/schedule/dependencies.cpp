#include "schedule/dependencies.h"

#include <algorithm>

namespace muster {
namespace {

// Whether a task has done what is asked of it. Nothing while that is open.
std::optional<bool> satisfies(const Progress& progress, Until until) {
  const bool ended = has_ended(progress.state);
  switch (until) {
    case Until::kDone: return ended ? std::optional(has_succeeded(progress.state)) : std::nullopt;
    case Until::kEnded: return ended ? std::optional(true) : std::nullopt;
    case Until::kStarted:
      // An attempt that is about to be redone is not the one that is waited for.
      if (progress.state == State::kRunning && !progress.redo) return true;
      if (!ended) return std::nullopt;
      return progress.attempts > 0 && progress.state != State::kSkipped;
  }
  return std::nullopt;
}

}  // namespace

Dependencies::Dependencies(const Campaign& campaign)
    : campaign_(campaign), gates_(campaign.gates.size()) {
  for (GateIndex gate = 0; gate < gates_.size(); ++gate) {
    gates_[gate].outstanding = campaign.gates[gate].members.size();
    for (const TaskIndex member : campaign.gates[gate].members) {
      memberships_.push_back({member, gate});
    }
  }
  std::ranges::sort(memberships_, {}, &Membership::task);

  // Members come before their waiters, so these updates have nobody to tell.
  for (TaskIndex task = 0; task < campaign.tasks.size(); ++task) {
    for (const GateIndex gate : campaign.tasks[task].gates) gates_[gate].waiters.push_back(task);
    update(task);
  }
}

Readiness Dependencies::readiness(TaskIndex task) const {
  Readiness readiness;
  for (const GateIndex gate : campaign_.tasks[task].gates) {
    if (const auto culprit = gates_[gate].culprit) {
      return {Readiness::Verdict::kDoomed, gate, *culprit};
    }
    if (gates_[gate].outstanding > 0 && readiness.verdict == Readiness::Verdict::kReady) {
      readiness = {Readiness::Verdict::kWaiting, gate};
    }
  }
  return readiness;
}

std::vector<TaskIndex> Dependencies::update(TaskIndex task) {
  std::vector<TaskIndex> affected;
  for (Membership& membership :
       std::ranges::equal_range(memberships_, task, {}, &Membership::task)) {
    if (membership.counted) continue;
    const auto satisfied =
        satisfies(campaign_.tasks[task].progress, campaign_.gates[membership.gate].until);
    if (!satisfied) continue;
    membership.counted = true;

    GateState& gate = gates_[membership.gate];
    if (gate.culprit) continue;
    if (!*satisfied) gate.culprit = task;
    if (gate.culprit || --gate.outstanding == 0) {
      affected.insert(affected.end(), gate.waiters.begin(), gate.waiters.end());
    }
  }
  return affected;
}

}  // namespace muster
