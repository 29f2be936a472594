#include "engine/run/ahead.h"

#include <algorithm>

namespace muster {
namespace {

bool depends_on_results(const Campaign& campaign, TaskSource& source, const Task& task) {
  struct NeedsMetric {};
  Diagnostics none;
  const Command preview = source.preview(campaign, task, none);
  if (!preview.rule.empty() && preview.starter.empty()) return true;
  const Request& request = campaign.kind_of(task).request;
  const Launch launch = Launch::typical(
      request, [](TaskIndex, std::string_view) -> std::optional<double> { throw NeedsMetric(); });
  try {
    const Command command = source.resolve(campaign, task, launch);
    return request.ports == 0 && !request.gpu.takes_all &&
           (command.argv != preview.argv || command.env != preview.env);
  } catch (const NeedsMetric&) {
    return true;
  } catch (const Error&) {
    return true;
  }
}

bool may_change(const Campaign& campaign, const Gate& gate) {
  const Step& step = campaign.steps[gate.step];
  return step.follows || step.expected_kind || (step.stop && step.stop->halving) ||
         gate.members.empty() || gate.stands_in_for || gate.awaits_search ||
         campaign.tasks[gate.members.front()].checkpoint;
}

}  // namespace

std::optional<std::vector<Need>> needs_for_queue(
    const Campaign& campaign, TaskSource& source, const Task& task,
    const std::function<bool(TaskIndex)>& is_submitted) {
  std::vector<Need> needs;
  for (const GateIndex index : task.gates) {
    const Gate& gate = campaign.gates[index];
    if (may_change(campaign, gate) || (gate.until != Until::kDone && gate.until != Until::kEnded))
      return std::nullopt;
    for (const TaskIndex member : gate.members) {
      const Task& needed = campaign.tasks[member];
      if (!needed.counts() || has_ended(needed.progress.state)) continue;
      if (!is_submitted(member) || needed.progress.redo) return std::nullopt;
      needs.push_back({needed.id, gate.until == Until::kEnded});
    }
  }
  if (depends_on_results(campaign, source, task)) return std::nullopt;
  return needs;
}

bool needs_task_that_runs_anew(const Campaign& campaign, const Task& task) {
  const auto is_to_run = [&](TaskIndex index) {
    const Task& needed = campaign.tasks[index];
    return needed.part == Part::kSelected && needed.progress.state == State::kPending;
  };
  return std::ranges::any_of(task.gates, [&](GateIndex gate) {
    return campaign.gates[gate].until != Until::kNothing &&
           std::ranges::any_of(campaign.gates[gate].members, is_to_run);
  });
}

}  // namespace muster
