#include "schedule/cpu_shares.h"

#include <algorithm>

#include "schedule/room.h"

namespace muster {

CpuShares::CpuShares(const Campaign& campaign, const Capacity& capacity)
    : campaign_(campaign),
      capacity_(capacity),
      cpus_(std::min(capacity.machine_cpus, capacity.cpus.value_or(capacity.machine_cpus))),
      steps_(campaign.steps.size(), {.share = cpus_}) {
  for (StepIndex step = 0; step < steps_.size(); ++step)
    steps_[step].tasks = campaign.steps[step].tasks_to_come;
  for (const Task& task : campaign.tasks) {
    if (task.is_unfinished()) ++steps_[campaign.kind_of(task).step].tasks;
  }
}

int CpuShares::share_of(const Kind& kind, const GpuState& gpus,
                        const std::function<std::vector<const Kind*>()>& running) {
  if (campaign_.steps[kind.step].threads != Threads::kShare) return 0;
  int& share = steps_[kind.step].share;
  if (share <= 1) return share;

  int64_t unreserved = cpus_;
  int64_t sharers = 0;
  for (const Kind* other : running()) {
    if (campaign_.steps[other->step].threads == Threads::kShare) {
      ++sharers;
    } else {
      unreserved -= other->request.cpus;
    }
  }
  const int64_t each =
      std::min(unreserved / std::max<int64_t>(sharers, 1), cpus_ / most_at_once(kind, gpus));
  share = static_cast<int>(std::clamp<int64_t>(each, 1, share));
  return share;
}

// If the step had the run to itself. At least one.
int64_t CpuShares::most_at_once(const Kind& kind, const GpuState& gpus) const {
  const GpuState empty{.cards = when_empty(gpus.cards)};
  Room room(campaign_, capacity_, empty);
  int64_t count = 0;
  for (; count < std::min<int64_t>(steps_[kind.step].tasks, cpus_); ++count) {
    const Fit fit = room.fit(kind);
    if (fit.shortage) break;
    room.take(kind.step, kind.request, fit.cards);
  }
  return std::max<int64_t>(count, 1);
}

}  // namespace muster
