// The part of the run loop that only clusters need.

#include <algorithm>

#include "base/strings.h"
#include "engine/run/runner.h"

namespace muster {

void Runner::submit_ahead() {
  start_what_fits();
  const auto is_submitted = [&](TaskIndex other) { return at_cluster_.contains(other); };
  const bool is_one_cluster = run.executor().clusters().size() == 1;
  std::set<std::string> needing_runner;
  for (TaskIndex index = 0; index < campaign.tasks.size(); ++index) {
    const Task& task = campaign.tasks[index];
    if (task.part != Part::kSelected || task.progress.state != State::kPending) continue;
    const bool waits = dependencies.readiness(index).verdict == Readiness::Verdict::kWaiting;
    auto needs = waits && is_one_cluster ? needs_for_cluster(campaign, source, task, is_submitted)
                                         : std::nullopt;
    if (needs) {
      start({index, {campaign.kind_of(task).request}}, std::move(*needs));
      ahead_.insert(index);
    } else {
      needing_runner.insert(fmt::format("'{}'", campaign.step_of(task).name));
    }
  }
  settle();
  for (const Step& step : campaign.steps) {
    if (step.follows || step.stop) needing_runner.insert(fmt::format("'{}'", step.name));
  }
  if (needing_runner.empty()) return;
  observer.warn(fmt::format("the runner is needed for {}: a cluster cannot follow, stop, pick or "
                            "pass on metrics by itself",
                            join({needing_runner.begin(), needing_runner.end()}, ", ")),
                "if the runner is killed, the same command picks up where it left off");
}

void Runner::begin_at_cluster(TaskIndex index, AttemptStarted start) {
  Task& task = campaign.tasks[index];
  ahead_.erase(index);
  if (start.fingerprint == 0) {
    dispatcher_.refresh_fingerprint(task);
    start.fingerprint = task.fingerprint;
  }
  const bool was_presumed = active_.contains(index);
  active_[index] = start;
  if (was_presumed) return run.store().save_start(task.id, start);
  ledger_.record(index, std::move(start));
  writers_.started(index);
}

void Runner::take_back(TaskIndex index, Returned returned) {
  at_cluster_.erase(index);
  ahead_.erase(index);
  active_.erase(index);
  being_stopped_.erase(index);
  scheduler_.release(index);
  decide_at_ = Instant();
  ledger_.record(index, std::move(returned));
  if (being_cancelled_.erase(index) > 0)
    ledger_.record(index, Withdrawn{State::kCancelled, "cancelled before it started"});
}

void Runner::hear_clusters() {
  bool is_sending = false;
  for (auto& [place, cluster] : run.executor().clusters()) {
    for (const ClusterNews::Remark& remark : cluster.take_remarks()) {
      const auto index = ledger_.index_of(remark.task);
      if (index && at_cluster_.contains(*index))
        run.store().save_job(remark.task, remark.job, remark.words);
    }
    for (const ClusterNews::Warning& warning : cluster.take_warnings())
      observer.warn(warning.message, warning.hint);
    is_sending |= cluster.has_unsent() && !cluster.is_delayed();
    if (!cluster.refusal()) continue;

    ledger_.close();
    take_events(cluster.let_go());
    run.settle();
    throw UsageError(*cluster.refusal(),
                     fmt::format("check what is asked for, and '{}:' in the campaign and in your "
                                 "config file; --dry-run shows the submission",
                                 name_of(place)));
  }
  if (is_sending || std::exchange(has_handed_over_, true)) return;
  if (!at_cluster_.empty()) run.commit();
  observer.handed_over();
}

// Their jobs would find that out by themselves, but only after waiting their turn.
void Runner::retract_doomed() {
  std::erase_if(ahead_, [&](TaskIndex index) {
    if (dependencies.readiness(index).verdict != Readiness::Verdict::kDoomed || ledger_.is_closed())
      return false;
    run.executor().stop(campaign.tasks[index].id, Urgency::kRetract);
    return true;
  });
}

// A job that still waits would run what the campaign used to say, or go by an earlier attempt of a
// task that it needs.
void Runner::retract_outdated() {
  if (at_cluster_.empty() || options.capacity.place == Place::kLocal) return;
  ClusterExecutor& cluster = run.executor().cluster(options.capacity.place);
  const auto is_to_run_anew = [&](TaskIndex index) {
    const Task& task = campaign.tasks[index];
    return task.part == Part::kSelected && task.progress.state == State::kPending;
  };
  const auto is_outdated = [&](const Task& task) {
    const std::string terms = cluster.terms_of(task.id);
    if (terms.empty()) return false;  // It is at another cluster.
    return terms != terms_for(campaign, source, options, task) ||
           std::ranges::any_of(task.gates, [&](GateIndex gate) {
             return campaign.gates[gate].until != Until::kNothing &&
                    std::ranges::any_of(campaign.gates[gate].members, is_to_run_anew);
           });
  };

  int64_t count = 0;
  for (const TaskIndex index : std::set(at_cluster_)) {  // A task comes after those that it needs.
    const Task& task = campaign.tasks[index];
    if (task.part != Part::kSelected || active_.contains(index) || !is_outdated(task)) continue;
    cluster.stop(task.id, Urgency::kRetract);
    take_events(cluster.take_events());
    ++count;
  }
  if (count == 0) return;
  settle();
  observer.note(fmt::format("submitting {} anew, for changes since {} queued",
                            count_of(count, "waiting task"), count == 1 ? "it was" : "they were"));
}

void Runner::leave_clusters() {
  if (has_left_clusters_) return;
  for (auto& [place, cluster] : run.executor().clusters()) take_events(cluster.let_go());
  has_left_clusters_ = true;
  for (const TaskIndex index : at_cluster_) active_.erase(index);
  if (at_cluster_.empty()) return;
  observer.note(
      fmt::format("interrupted: {} at the cluster; running again goes on watching, and 'muster "
                  "cancel' removes {}",
                  count_of(std::ssize(at_cluster_), "task stays", "tasks stay"),
                  at_cluster_.size() == 1 ? "it" : "them"));
}

}  // namespace muster
