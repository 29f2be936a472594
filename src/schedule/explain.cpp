#include "schedule/explain.h"

#include <fmt/core.h>

#include "base/strings.h"

namespace muster {

std::string explain(const Wait& wait, const Campaign& campaign, const Capacity& capacity) {
  const Kind& kind = campaign.kinds[wait.kind];
  if (wait.set_aside_for) {
    const Task& task = campaign.tasks[*wait.set_aside_for];
    return fmt::format("waiting behind task {} ({}), for which room is being kept", task.id,
                       campaign.label_of(task));
  }
  switch (wait.shortage) {
    case Shortage::kStepLimit:
      return fmt::format("waiting for a turn: max_parallel is {}",
                         campaign.steps[kind.step].max_parallel.value_or(0));
    case Shortage::kTaskLimit:
      return fmt::format("waiting for a free slot: -j is {}", capacity.tasks.value_or(0));
    case Shortage::kCpus:
      return fmt::format("waiting for {} of the run's {}", count_of(kind.request.cpus, "CPU"),
                         capacity.cpus.value_or(0));
    case Shortage::kMemory:
      return fmt::format("waiting for {} of memory, of the run's {}",
                         format_bytes(kind.request.memory),
                         format_bytes(capacity.memory.value_or(Bytes{})));
    case Shortage::kSolitude: return "waiting for the other tasks to end: it is exclusive";
    case Shortage::kExclusive: return "waiting for an exclusive task to end";
  }
  return "";
}

std::string explain(const Readiness& readiness, const Campaign& campaign) {
  if (readiness.verdict == Readiness::Verdict::kReady) return "";
  const Gate& gate = campaign.gates[readiness.gate];
  if (readiness.verdict == Readiness::Verdict::kWaiting) {
    return fmt::format("waiting for step '{}'{}", campaign.steps[gate.step].name,
                       gate.until == Until::kStarted ? " to start" : "");
  }
  const Task& culprit = campaign.tasks[readiness.culprit];
  const State state = culprit.progress.state;
  return fmt::format("needs task {} ({}), which {}{}", culprit.id, campaign.label_of(culprit),
                     state == State::kFailed ? "" : "was ", name_of(state));
}

}  // namespace muster
