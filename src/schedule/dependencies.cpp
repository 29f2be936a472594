#include "schedule/dependencies.h"

#include <algorithm>
#include <span>

namespace muster {
namespace {

// Whether a task has done what is asked of it. Nothing while that is undecided.
std::optional<bool> satisfies(const Task& task, Until until) {
  if (!task.counts()) return true;
  const Progress& progress = task.progress;
  const bool ended = has_ended(progress.state);
  switch (until) {
    case Until::kNothing: return true;
    case Until::kDone:
      return ended ? std::optional(has_succeeded(progress.state) || progress.is_pruned)
                   : std::nullopt;
    case Until::kEnded: return ended ? std::optional(true) : std::nullopt;
    case Until::kStarted:
      // An attempt that is about to be redone is not the one that is waited for.
      if (progress.state == State::kRunning && !progress.redo) return true;
      if (!ended) return std::nullopt;
      return progress.attempts > 0 && progress.state != State::kSkipped;
  }
  return std::nullopt;
}

// `members` is sorted by task.
auto memberships_of(auto& members, TaskIndex task) {
  return std::span(std::ranges::lower_bound(members, task, {}, &Membership::task),
                   std::ranges::upper_bound(members, task, {}, &Membership::task));
}

}  // namespace

std::optional<TaskIndex> pruned_member(const Campaign& campaign, GateIndex index) {
  const Gate& gate = campaign.gates[index];
  if (gate.until != Until::kDone) return std::nullopt;
  std::optional<TaskIndex> pruned;
  for (const TaskIndex member : gate.members) {
    if (campaign.tasks[member].progress.is_pruned) {
      pruned = member;
    } else if (campaign.tasks[member].counts()) {
      return std::nullopt;
    }
  }
  return pruned;
}

Dependencies::Dependencies(const Campaign& campaign) : campaign_(campaign) {
  std::vector<Membership> all;
  for (GateIndex gate = 0; gate < campaign.gates.size(); ++gate) {
    for (const TaskIndex member : campaign.gates[gate].members) all.push_back({member, gate});
  }
  extend(std::move(all));
}

void Dependencies::extend(std::vector<Membership> joined) {
  while (gates_.size() < campaign_.gates.size())
    gates_.push_back({.outstanding = awaits_search(gates_.size()) ? 1U : 0U});
  std::ranges::sort(joined, {}, &Membership::task);
  for (const Membership& membership : joined) {
    members_.push_back({membership});
    ++gates_[membership.gate].outstanding;
  }
  const TaskIndex first = std::exchange(known_tasks_, campaign_.tasks.size());
  for (TaskIndex task = first; task < known_tasks_; ++task) update(task);
  for (TaskIndex task = first; task < known_tasks_; ++task) {
    for (const GateIndex gate : campaign_.tasks[task].gates) gates_[gate].waiters.push_back(task);
  }
}

Readiness Dependencies::readiness(TaskIndex task) const {
  Readiness readiness;
  for (const GateIndex gate : campaign_.tasks[task].gates) {
    if (campaign_.is_waived(campaign_.tasks[task], gate)) continue;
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
  for (Member& membership : memberships_of(members_, task)) {
    if (membership.counted) continue;
    const auto satisfied = satisfies(campaign_.tasks[task], campaign_.gates[membership.gate].until);
    if (!satisfied) continue;
    membership.counted = true;

    GateState& gate = gates_[membership.gate];
    if (gate.culprit) continue;
    if (!*satisfied) gate.culprit = task;
    count_off(membership.gate, affected);
  }
  return affected;
}

std::vector<TaskIndex> Dependencies::end_search() {
  std::vector<TaskIndex> affected;
  for (GateIndex gate = 0; gate < gates_.size(); ++gate) {
    if (campaign_.gates[gate].awaits_search) count_off(gate, affected);
  }
  return affected;
}

void Dependencies::count_off(GateIndex index, std::vector<TaskIndex>& affected) {
  GateState& gate = gates_[index];
  if (!gate.culprit && --gate.outstanding > 0) return;
  if (!gate.culprit) gate.culprit = pruned_member(campaign_, index);
  affected.insert(affected.end(), gate.waiters.begin(), gate.waiters.end());
}

bool Dependencies::can_take_back(TaskIndex task) const {
  return std::ranges::none_of(memberships_of(members_, task), [&](const Member& member) {
    return campaign_.gates[member.gate].until == Until::kEnded &&
           gates_[member.gate].outstanding == 0;
  });
}

std::vector<TaskIndex> Dependencies::take_back(TaskIndex task) {
  std::vector<TaskIndex> affected;
  for (const Member& member : memberships_of(members_, task)) {
    const GateState& gate = gates_[member.gate];
    if (!gate.culprit && gate.outstanding == 0) continue;
    count_anew(member.gate);
    affected.insert(affected.end(), gate.waiters.begin(), gate.waiters.end());
  }
  return affected;
}

void Dependencies::count_anew(GateIndex index) {
  GateState& gate = gates_[index];
  gate.outstanding = awaits_search(index) ? 1 : 0;
  gate.culprit.reset();
  for (const TaskIndex task : campaign_.gates[index].members) {
    const auto satisfied = satisfies(campaign_.tasks[task], campaign_.gates[index].until);
    for (Member& member : memberships_of(members_, task)) {
      if (member.gate == index) member.counted = satisfied.has_value();
    }
    if (satisfied != true) ++gate.outstanding;
    if (satisfied == false && !gate.culprit) gate.culprit = task;
  }
}

}  // namespace muster
