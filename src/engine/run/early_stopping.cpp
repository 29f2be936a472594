#include "engine/run/early_stopping.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "schedule/picking.h"

namespace muster {

EarlyStopping::EarlyStopping(const Campaign& campaign, const FollowedCheckpoints& checkpoints,
                             MetricCollector& metrics)
    : campaign_(campaign), checkpoints_(checkpoints), metrics_(metrics) {
  for (StepIndex step = 0; step < campaign.steps.size(); ++step) {
    if (const auto& rule = campaign.steps[step].stop) deciders_.emplace(step, *rule);
  }
}

const StopRule* EarlyStopping::rule_of(TaskIndex index) const {
  const Task& task = campaign_.tasks[index];
  const auto& rule = campaign_.step_of(task).stop;
  const bool competes = task.part != Part::kRemoved && !task.progress.redo && !task.is_stale();
  return rule && competes ? &*rule : nullptr;
}

void EarlyStopping::catch_up() {
  if (deciders_.empty()) return;
  std::set<StepIndex> unfinished;
  for (const auto& [step, decider] : deciders_) {
    if (campaign_.is_searching && campaign_.steps[step].searched != Searched::kNo)
      unfinished.insert(step);
  }
  for (const Task& task : campaign_.tasks) {
    if (!has_ended(task.progress.state)) unfinished.insert(campaign_.kind_of(task).step);
  }
  for (TaskIndex index = 0; index < campaign_.tasks.size(); ++index) {
    const Task& task = campaign_.tasks[index];
    const StopRule* rule = rule_of(index);
    if (rule == nullptr || task.progress.attempts == 0 ||
        !unfinished.contains(campaign_.kind_of(task).step)) {
      continue;
    }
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
  StopDecider& decider = deciders_.at(campaign_.kind_of(campaign_.tasks[task]).step);
  const std::span<const double> series = reader.series(rule->metric).values;
  size_t& taken = taken_[task];
  // The metric's file has been written anew, or an attempt has gone back to an earlier checkpoint.
  double& latest = latest_[task];
  if (taken > series.size() || (taken > 0 && std::islessgreater(series[taken - 1], latest))) {
    decider.forget(task);
    taken = 0;
  }
  has_news_ |= taken < series.size();
  for (; taken < series.size(); ++taken) decider.report(task, latest = series[taken]);
}

void EarlyStopping::changed(TaskIndex index) {
  const Task& task = campaign_.tasks[index];
  if (task.checkpoint) read_judges(campaign_.checkpoints[*task.checkpoint].writer);

  // The next attempt of a task that cannot save may print its series from the start.
  const StopRule* rule = rule_of(index);
  const Kind& kind = campaign_.kind_of(task);
  if (rule != nullptr && !rule->judge && !kind.saves && task.progress.state == State::kPending) {
    deciders_.at(kind.step).forget(index);
    taken_.erase(index);
  }
}

void EarlyStopping::read_judges_anew(TaskIndex trial) {
  const StopRule* rule = rule_of(trial);
  if (rule == nullptr || !rule->judge) return;
  deciders_.at(campaign_.kind_of(campaign_.tasks[trial]).step).forget(trial);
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
    deciders_.at(campaign_.kind_of(campaign_.tasks[trial]).step).report(trial, *mean);
    has_news_ = true;
  }
}

std::optional<std::string> EarlyStopping::verdict(TaskIndex task) {
  if (rule_of(task) == nullptr || !taken_.contains(task)) return std::nullopt;
  return deciders_.at(campaign_.kind_of(campaign_.tasks[task]).step).verdict(task);
}

}  // namespace muster
