#include "formats/native/linker.h"

namespace muster::native {

Linker::Linker(const Outline& outline)
    : outline_(outline), waits_(outline.steps.size()), serves_(outline.steps.size()) {
  for (StepIndex step = 0; step < outline.steps.size(); ++step) {
    for (const Link& link : outline.steps[step].links) {
      waits_[step].push_back(tables_.size());
      if (link.until != Until::kNothing) serves_[link.step].push_back(tables_.size());
      tables_.push_back({step, &link});
    }
  }
}

std::vector<Membership> Linker::link(Campaign& campaign, TaskIndex index) {
  Task& task = campaign.tasks[index];
  const StepIndex step = campaign.kind_of(task).step;
  std::vector<Membership> joined;
  for (const size_t place : serves_[step]) {
    Table& table = tables_[place];
    const GateIndex gate = gate_in(table, projection(task.params, table.link->shared), campaign);
    campaign.gates[gate].members.push_back(index);
    joined.push_back({index, gate});
  }
  for (const size_t place : waits_[step]) {
    Table& table = tables_[place];
    if (table.link->until != Until::kNothing) {
      task.gates.push_back(gate_in(table, projection(task.params, table.link->shared), campaign));
      continue;
    }
    const TaskIndex writer = campaign.checkpoints[task.checkpoint.value_or(0)].writer;
    task.gates.push_back(gate_in(table, {.low = writer}, campaign));
    campaign.gates[task.gates.back()].members = {writer};
  }
  return joined;
}

void Linker::forget_settled_links() {
  const auto grows = [&](StepIndex step) {
    return outline_.steps[step].followed || !outline_.steps[step].drawn.empty();
  };
  for (Table& table : tables_) {
    if (!grows(table.waiting_step) && !grows(table.link->step))
      table.gates = decltype(table.gates)();
  }
}

GateIndex Linker::gate_in(Table& table, const Key& key, Campaign& campaign) {
  const auto [place, is_new] = table.gates.try_emplace(key, campaign.gates.size());
  if (is_new)
    campaign.gates.push_back({.step = table.link->step,
                              .until = table.link->until,
                              .stands_in_for = table.link->stands_in_for,
                              .awaits_search = table.link->awaits_search});
  return place->second;
}

}  // namespace muster::native
