#include "engine/run/early_stopping.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "schedule/picking.h"

namespace muster {

EarlyStopping::EarlyStopping(const Campaign& campaign, const FollowedCheckpoints& checkpoints,
                             const search::Rule& search, MetricCollector& metrics)
    : campaign_(campaign), checkpoints_(checkpoints), search_(search), metrics_(metrics) {}

const StopRule* EarlyStopping::rule_of(TaskIndex index) const {
  const Task& task = campaign_.tasks[index];
  const auto& rule = campaign_.step_of(task).stop;
  const bool competes = task.part != Part::kRemoved && !task.progress.redo && !task.is_stale();
  return rule && competes ? &*rule : nullptr;
}

StopDecider& EarlyStopping::decider_of(TaskIndex index) {
  const Task& task = campaign_.tasks[index];
  const Step& step = campaign_.step_of(task);
  const auto trial =
      step.searched != Searched::kNo ? search::trial_number_in(task.params) : std::nullopt;
  const std::pair place(campaign_.kind_of(task).step, trial ? search_.key_of(task.params) : Key());
  StopDecider& decider = deciders_.try_emplace(place, step.stop.value_or(StopRule())).first->second;
  if (const auto seed = trial ? search_.seed_of(task.params) : std::nullopt)
    decider.seat(index, {trial.value_or(0), *seed});
  return decider;
}

void EarlyStopping::catch_up() {
  if (std::ranges::none_of(campaign_.steps, [](const Step& step) { return step.stop.has_value(); }))
    return;
  std::set<StepIndex> unfinished;
  for (StepIndex step = 0; step < campaign_.steps.size(); ++step) {
    if (campaign_.is_searching && campaign_.steps[step].searched != Searched::kNo)
      unfinished.insert(step);
  }
  for (const Task& task : campaign_.tasks) {
    if (!has_ended(task.progress.state)) unfinished.insert(campaign_.kind_of(task).step);
  }
  for (TaskIndex index = 0; index < campaign_.tasks.size(); ++index) {
    const Task& task = campaign_.tasks[index];
    const StopRule* rule = rule_of(index);
    if (rule == nullptr || !unfinished.contains(campaign_.kind_of(task).step)) continue;
    if (task.progress.is_pruned) decider_of(index).note_pruned(index);
    if (task.progress.attempts == 0) continue;
    if (rule->judge) {
      read_judges(index);
    } else if (rule->halving && has_succeeded(task.progress.state)) {
      read(index, metrics_.read_anew(index));
    }
  }
}

void EarlyStopping::read(TaskIndex task, const MetricReader& reader) {
  const StopRule* rule = rule_of(task);
  if (rule == nullptr || rule->judge) return;
  const std::span<const double> series = reader.series(rule->metric).values;
  size_t& taken = taken_[task];
  // The metric's file has been written anew, or an attempt has gone back to an earlier checkpoint.
  double& latest = latest_[task];
  if (taken > series.size() || (taken > 0 && std::islessgreater(series[taken - 1], latest))) {
    decider_of(task).forget(task);
    taken = 0;
  }
  has_news_ |= taken < series.size();
  StopDecider& decider = decider_of(task);
  for (; taken < series.size(); ++taken) decider.report(task, latest = series[taken]);
}

void EarlyStopping::changed(TaskIndex index) {
  const Task& task = campaign_.tasks[index];
  if (task.checkpoint) read_judges(campaign_.checkpoints[*task.checkpoint].writer);

  // The next attempt of a task that cannot save may print its series from the start.
  const StopRule* rule = rule_of(index);
  const Kind& kind = campaign_.kind_of(task);
  if (rule != nullptr && !rule->judge && !kind.saves && task.progress.state == State::kPending) {
    decider_of(index).forget(index);
    taken_.erase(index);
  }
  if (rule != nullptr && task.progress.is_pruned) {
    decider_of(index).note_pruned(index);
    has_news_ = true;
  }
}

void EarlyStopping::read_judges_anew(TaskIndex trial) {
  const StopRule* rule = rule_of(trial);
  if (rule == nullptr || !rule->judge) return;
  decider_of(trial).forget(trial);
  taken_.erase(trial);
  read_judges(trial);
}

// Checkpoints count in the order in which they were written, whichever is judged first.
void EarlyStopping::read_judges(TaskIndex trial) {
  const StopRule* rule = rule_of(trial);
  if (rule == nullptr || !rule->judge) return;
  const std::vector<CheckpointIndex>& checkpoints =
      checkpoints_.checkpoints_of(trial, *rule->judge);
  for (size_t& taken = taken_[trial]; taken < checkpoints.size(); ++taken) {
    const std::vector<TaskIndex>& judges = campaign_.checkpoints[checkpoints[taken]].judges;
    const auto state_of = [&](TaskIndex judge) { return campaign_.tasks[judge].progress.state; };
    if (!std::ranges::all_of(judges, has_ended, state_of)) return;

    // A mean over only some of the judges is not comparable with the others.
    const auto metric_of = [&](TaskIndex judge) { return metrics_.value(judge, rule->metric); };
    const auto mean = mean_metric(campaign_, judges, metric_of);
    if (!mean || !std::ranges::all_of(judges, has_succeeded, state_of)) continue;
    decider_of(trial).report(trial, *mean);
    has_news_ = true;
  }
}

std::optional<std::string> EarlyStopping::verdict(TaskIndex task) {
  if (rule_of(task) == nullptr) return std::nullopt;
  return decider_of(task).verdict(task);
}

}  // namespace muster
