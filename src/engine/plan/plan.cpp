#include "engine/plan/plan.h"

#include <algorithm>

#include "base/strings.h"
#include "engine/plan/cleaned_needs.h"
#include "engine/plan/fingerprint.h"
#include "engine/plan/machine_check.h"
#include "engine/plan/search_limits.h"
#include "os/events.h"
#include "os/path.h"
#include "os/process_table.h"
#include "probe/checkpoint_files.h"
#include "store/cleaned.h"

namespace muster {
namespace {

// What a task's new run means for the tasks that need it.
enum class Effect : uint8_t {
  kNone,
  kContinues,  // The task goes on in its folder. Finished dependents are out of date.
  kReplaces,   // The task starts in an empty folder. All its dependents' work is out of date.
};

bool has_successful_trial(const Campaign& campaign) {
  std::map<int64_t, bool> successes;
  for (const Task& task : campaign.tasks) {
    if (campaign.step_of(task).searched != Searched::kDecides || task.checkpoint || !task.counts())
      continue;
    const int64_t trial = search::trial_number_in(task.params).value_or(0);
    successes.try_emplace(trial, true).first->second &= has_succeeded(task.progress.state);
  }
  return std::ranges::any_of(successes, [](const auto& trial) { return trial.second; });
}

class Planner {
 public:
  Planner(Campaign& campaign, TaskSource& source, Searches& searches, CodeGuard& code,
          const History& history, const Origins& origins, const LaunchOptions& options)
      : campaign_(campaign),
        searches_(searches),
        code_(code),
        origins_(origins),
        metric_(stored_metrics(campaign, history.load)),
        lineage_(campaign, source, metric_),
        history_(history),
        options_(options),
        effects_(campaign.tasks.size(), Effect::kNone),
        gate_effects_(campaign.gates.size()),
        has_any_trial_succeeded_(has_successful_trial(campaign)) {}

  // Tasks must come in order. Gives whether the task's progress has changed.
  bool decide(TaskIndex index, Plan& plan) {
    Task& task = campaign_.tasks[index];
    const Staleness staleness =
        task.progress.attempts > 0 ? lineage_.judge(task, origins_.of(task.id)) : Staleness();
    task.outdated_by = staleness.cause;
    const bool is_asked_for = is_selected(task, options_.selection);
    if (is_asked_for && !options_.selection.is_everything()) plan.named.push_back(task.id);
    if (!is_asked_for && !was_asked_for(task, plan.matching.rows[index]))
      task.part = Part::kLeftOut;
    const bool redo = must_redo(task, is_asked_for, staleness, plan);
    const bool reopen =
        redo || (is_asked_for && must_retry(task) && !is_finding_of_search(task, staleness));
    if (reopen) apply(task.progress, {task.id, Reopened{redo}}, 0);
    if (const auto* trial = reopen ? searches_.trial_of(task) : nullptr)
      reopened_trials_.insert(trial);
    if (!task.progress.has_result()) task.outdated_by = Staleness::Cause::kNone;

    const Progress& progress = task.progress;
    const bool starts_empty =
        progress.redo || (progress.state == State::kPending && progress.attempts == 0);
    if (redo || (starts_empty && task.part == Part::kSelected)) {
      effects_[index] = Effect::kReplaces;
    } else if (reopen) {
      effects_[index] = Effect::kContinues;
    }
    plan.redone += redo ? 1 : 0;
    plan.needs_review = plan.needs_review || reopen || staleness || task.is_stale();
    if (task.is_stale() && plan.stale++ == 0) {
      TaskRecord record = record_of(campaign_, task);
      record.staleness = staleness;
      plan.stale_reason = record.stale_reason();
    }
    if (progress.has_result() && !task.is_stale() && !other_code_of(task).empty()) {
      ++plan.with_other_code;
      plan.other_code.insert(other_code_of(task).begin(), other_code_of(task).end());
    }
    return reopen;
  }

 private:
  bool is_selected(const Task& task, const Selection& selection) const {
    if (selection.is_everything()) return true;
    TaskRecord record = record_of(campaign_, task);
    if (!selection.admits(record)) return false;
    if (const auto stored = selection.has_condition() ? history_.load(task.id) : std::nullopt) {
      record.start = stored->start;
      record.outcome = stored->outcome;
      record.metrics = stored->metrics;
    }
    return selection.meets_condition(record);
  }

  // Before the run was fed. That includes what a follower or a search has only now come to.
  bool was_asked_for(const Task& task, Matching::Row row) const {
    const bool is_generated = task.checkpoint || searches_.trial_of(task) != nullptr;
    if (row != Matching::Row::kNew || !is_generated)
      return options_.earlier.tasks.contains(task.id);
    return options_.has_selection_that(
        [&](const Selection& one) { return is_selected(task, one); });
  }

  // Whether the task has just run what it would run now, for a command that came at the same time.
  // Another host's clock is no evidence.
  bool has_run_since_asked(const Task& task) {
    if (options_.asked_at == Timestamp::max() || has_changed(task)) return false;
    const auto start = history_.load(task.id).value_or(TaskRecord()).start;
    return start && start->host == os::Host::here().name && start->at > options_.asked_at &&
           start->at <= os::wall_clock() && other_code_of(task).empty();
  }

  static bool has_changed(const Task& task) {
    return task.progress.fingerprint != task.fingerprint;
  }

  const std::vector<std::string>& other_code_of(const Task& task) {
    return code_.differences_from(origins_.of(task.id).code, task);
  }

  bool has_irreplaceable_score(const Task& task) const {
    if (!task.checkpoint || !task.progress.has_result()) return false;
    const Checkpoint& checkpoint = campaign_.checkpoints[*task.checkpoint];
    return !has_content_of(campaign_.source_of(checkpoint), checkpoint);
  }

  bool is_asked_to_redo(const Task& task, const Staleness& staleness) {
    // A task with only inherited staleness would be stale again. It is redone with what it needs.
    const bool is_stale =
        has_changed(task) || (staleness && staleness.cause != Staleness::Cause::kInherited);
    switch (options_.redo) {
      case Redo::kNothing: return false;
      case Redo::kChanged: return is_stale;
      case Redo::kCode: return is_stale || !other_code_of(task).empty();
      case Redo::kAll: break;
    }
    return is_stale || task.progress.attempts > 1 || !has_run_since_asked(task);
  }

  bool must_redo(const Task& task, bool is_asked_for, const Staleness& staleness, Plan& plan) {
    if (task.progress.attempts == 0) return false;
    if (is_asked_for && is_asked_to_redo(task, staleness)) {
      if (!has_irreplaceable_score(task)) return true;
      ++plan.irreplaceable;
    }
    return std::ranges::any_of(task.gates, [&](GateIndex gate) {
      const Effect effect = campaign_.is_waived(task, gate) ? Effect::kNone : effect_on(gate);
      return effect == Effect::kReplaces ||
             (effect == Effect::kContinues && has_succeeded(task.progress.state));
    });
  }

  // Of a task that was passed over since halving had cut short what it needs, or its trial.
  bool is_worth_another_look(const Task& task) const {
    if (const Searches::Trial* trial = searches_.trial_of(task))
      return reopened_trials_.contains(trial);
    const auto is_pruned = [&](TaskIndex member) {
      return campaign_.tasks[member].progress.is_pruned;
    };
    return std::ranges::none_of(task.gates, [&](GateIndex gate) {
      const std::vector<TaskIndex>& members = campaign_.gates[gate].members;
      return !members.empty() && std::ranges::all_of(members, is_pruned);
    });
  }

  bool must_retry(const Task& task) {
    const State state = task.progress.state;
    if (!has_ended(state) || has_succeeded(state)) return false;
    if (task.progress.is_pruned && !is_worth_another_look(task)) return false;
    if (state == State::kFailed && (!options_.runs_failed_again || has_run_since_asked(task)))
      return false;
    return !history_.unreported_failures.contains(task.id) || has_changed(task);
  }

  // That a setting fails is something that a search has learned, and it does not try that again
  // unless the task has changed, or no trial has succeeded, or the user names it.
  bool is_finding_of_search(const Task& task, const Staleness& staleness) {
    const Searches::Trial* trial = searches_.trial_of(task);
    if (campaign_.step_of(task).searched == Searched::kNo || options_.selection.names_tasks())
      return false;
    if (task.progress.state == State::kSkipped) return needs_lost_cause(task);
    if (task.progress.state != State::kFailed || trial == nullptr) return false;
    const bool is_as_it_was = task.progress.attempts == 0 ||
                              (!has_changed(task) && !staleness && other_code_of(task).empty());
    return trial->is_outside || (is_as_it_was && has_any_trial_succeeded_);
  }

  bool needs_lost_cause(const Task& task) const {
    const auto is_lost = [&](TaskIndex member) {
      const Task& needed = campaign_.tasks[member];
      return has_ended(needed.progress.state) && !has_succeeded(needed.progress.state);
    };
    return std::ranges::any_of(task.gates, [&](GateIndex index) {
      const Gate& gate = campaign_.gates[index];
      return !gate.awaits_search && std::ranges::any_of(gate.members, is_lost);
    });
  }

  bool will_draw_trials() {
    if (!campaign_.is_searching || !may_draw_trials(searches_.rule(), options_)) return false;
    searches_.score(metric_);
    return searches_.draws_more();
  }

  Effect effect_on(GateIndex gate) {
    std::optional<Effect>& known = gate_effects_[gate];
    if (known) return *known;
    if (campaign_.gates[gate].until == Until::kNothing) return Effect::kNone;
    if (campaign_.gates[gate].awaits_search && will_draw_trials())
      return known.emplace(Effect::kReplaces);
    Effect effect = Effect::kNone;
    for (const TaskIndex member : campaign_.gates[gate].members) {
      effect = std::max(effect, effects_[member]);
    }
    return known.emplace(effect);
  }

  Campaign& campaign_;
  Searches& searches_;
  CodeGuard& code_;
  const Origins& origins_;
  MetricLookup metric_;
  Lineage lineage_;
  const History& history_;
  const LaunchOptions& options_;
  std::vector<Effect> effects_;
  std::vector<std::optional<Effect>> gate_effects_;
  bool has_any_trial_succeeded_;
  std::set<const Searches::Trial*> reopened_trials_;
};

bool is_void(const Campaign& campaign, CheckpointIndex checkpoint) {
  const Task& writer = campaign.tasks[campaign.checkpoints[checkpoint].writer];
  return writer.progress.redo || writer.part == Part::kRemoved;
}

void check_selection(const Selection& selection, const Campaign& campaign, const History& history) {
  if (selection.is_everything()) return;
  Vocabulary vocabulary;
  for (const Step& step : campaign.steps) {
    vocabulary.steps.insert(step.name);
    if (step.follows) vocabulary.names.insert("file");
  }
  for (const Kind& kind : campaign.kinds) vocabulary.add(kind.metrics);
  for (const Task& task : campaign.tasks) {
    vocabulary.add(task.id, campaign.step_of(task).name, task.params);
    if (selection.has_condition() && task.progress.attempts > 0 &&
        has_wildcard(campaign.kind_of(task).metrics))
      vocabulary.add(history.load(task.id).value_or(TaskRecord()).metrics);
  }
  selection.check(vocabulary);
}

bool may_grow(const Campaign& campaign) {
  return std::ranges::any_of(campaign.steps, [](const Step& step) {
    return step.follows || step.searched != Searched::kNo;
  });
}

// Of very many new tasks, all but the first. A selection, tasks that come as the run goes on, and
// the look for cleaned outputs need all of them whole.
Postponed choose_postponed(const Campaign& campaign, const Matching& matching,
                           const LaunchOptions& options) {
  constexpr TaskIndex kStoredFirst = 2000;
  constexpr TaskIndex kFewestPostponed = 3000;
  const auto end = static_cast<TaskIndex>(matching.rows.size());
  TaskIndex first = end;
  while (first > 0 && matching.rows[first - 1] == Matching::Row::kNew) --first;
  if (end - first < kStoredFirst + kFewestPostponed || !options.selection.is_everything() ||
      options.capacity.is_queue() || may_grow(campaign) ||
      os::exists(os::join_path(campaign.run_dir, kCleanedFlag)))
    return {};
  return {first + kStoredFirst, end};
}

}  // namespace

Plan make_plan(Campaign& campaign, TaskSource& source, FollowedCheckpoints& checkpoints,
               Searches& searches, CodeGuard& code, const History& history,
               const LaunchOptions& options, bool is_dry_run, Diagnostics& diagnostics) {
  Origins origins;
  const ForEachRecord records = origins.noting(history.for_each);
  Plan plan{.matching = may_grow(campaign) ? grow_and_match(campaign, checkpoints,
                                                            history.checkpoints, true, records)
                                           : match_tasks(campaign, records)};
  plan.needs_review = origins.has_doubts();
  check_selection(options.selection, campaign, history);

  // Nothing has to be kept free for, or asked of, a follower that will not run.
  for (Step& step : campaign.steps) {
    const auto admits_it = [&](const Selection& one) { return one.admits_step(step.name); };
    if (!options.has_selection_that(admits_it)) step.expected_kind.reset();
  }

  Planner planner(campaign, source, searches, code, history, origins, options);
  FileDigests inputs;
  MachineCheck machine(campaign, options, is_dry_run, diagnostics);
  std::vector<bool> is_broken(campaign.steps.size());
  const Postponed postponed = choose_postponed(campaign, plan.matching, options);
  const auto is_novel = is_dry_run || postponed.end == 0 ? nullptr : source.novelty_check(campaign);
  if (is_novel) plan.postponed = postponed;
  for (TaskIndex index = 0; index < campaign.tasks.size(); ++index) {
    if (!plan.postponed.has(index)) name_folder(campaign, campaign.tasks[index]);
  }

  for (const TaskIndex index : in_order_of_steps(campaign)) {
    Task& task = campaign.tasks[index];
    if (task.checkpoint && is_void(campaign, *task.checkpoint)) {
      task.part = Part::kRemoved;
      plan.matching.newly_removed.push_back(task.id);
      continue;
    }
    if (plan.postponed.has(index) && !is_novel(task)) {
      planner.decide(index, plan);
      continue;
    }
    name_folder(campaign, task);
    const StepIndex step = campaign.kind_of(task).step;
    const Command preview =
        is_broken[step] ? Command() : source.preview(campaign, task, diagnostics);
    is_broken[step] = preview.argv.empty();
    if (is_broken[step]) continue;

    const Fingerprint fingerprint = fingerprint_at_load(campaign, preview, inputs);
    const bool is_edited = std::exchange(task.fingerprint, fingerprint.value) != fingerprint.value;
    const bool is_reopened = planner.decide(index, plan);
    Matching::Row& row = plan.matching.rows[index];
    if (row == Matching::Row::kCurrent && (is_edited || is_reopened))
      row = Matching::Row::kOutdated;

    if (task.part == Part::kSelected && task.progress.state == State::kPending) {
      machine.check(task, preview, fingerprint);
    }
  }
  for (CheckpointIndex index = 0; index < campaign.checkpoints.size(); ++index) {
    if (is_void(campaign, index)) checkpoints.void_checkpoint(index);
  }
  if (!diagnostics.has_errors())
    check_cleaned_needs(campaign, source, stored_metrics(campaign, history.load), options,
                        diagnostics);
  if (campaign.is_searching && may_draw_trials(searches.rule(), options)) {
    const int64_t at_once = trials_at_once(searches.rule(), campaign, options.capacity) *
                            std::ssize(searches.studies());
    const std::vector<int64_t> tasks = searches.tasks_to_come(at_once);
    for (StepIndex step = 0; step < tasks.size(); ++step)
      campaign.steps[step].tasks_to_come = tasks[step];
  }
  return plan;
}

void warn_of_stale_tasks(int64_t count, const std::string& first_reason, RunObserver& observer) {
  observer.warn(
      fmt::format("{} stale{} {}", count_of(count, "finished task is", "finished tasks are"),
                  count == 1 ? ":" : "; of the first,", first_reason),
      "'--redo changed' runs stale tasks again, and 'muster accept' keeps them");
}

void announce(const Plan& plan, RunObserver& observer) {
  const StateCounts& removed = plan.matching.removed;
  if (removed.total() > 0) {
    std::string hint = "such tasks stay on disk, and 'muster status --all' shows them";
    for (const std::string& name : plan.matching.added_params) {
      hint += name == "repeat" ? ""
                               : fmt::format(
                                     "; to keep them, say what they had for the new "
                                     "parameter, as in '{}: {{values: [...], was: VALUE}}'",
                                     name);
    }
    observer.warn(
        fmt::format("{} of this run {} no longer in the campaign ({} done)",
                    count_of(removed.total(), "task"), removed.total() == 1 ? "is" : "are",
                    with_commas(removed[State::kDone] + removed[State::kStopped])),
        hint);
  }
  if (plan.stale > 0) warn_of_stale_tasks(plan.stale, plan.stale_reason, observer);
  if (plan.with_other_code > 0) {
    observer.warn(fmt::format("the code has changed since {} ran: {}",
                              count_of(plan.with_other_code, "finished task"),
                              some_of({plan.other_code.begin(), plan.other_code.end()})),
                  "that alone does not make them stale; '--redo code' runs them again");
  }
  if (plan.irreplaceable > 0) {
    observer.warn(
        fmt::format("{} redone, since the checkpoint is gone",
                    count_of(plan.irreplaceable, "task cannot be", "tasks cannot be")),
        "their earlier results stay; redo the step that wrote them, perhaps with 'keep: true'");
  }
  if (plan.redone > 0) {
    observer.note(fmt::format("{} to be redone; the earlier folders move to earlier/",
                              count_of(plan.redone, "task")));
  }
}

TaskRecord record_of(const Campaign& campaign, const Task& task) {
  return {.id = task.id,
          .step = campaign.step_of(task).name,
          .params = task.params,
          .folder = task.folder,
          .kind = campaign.kind_of(task).id,
          .fingerprint = task.fingerprint,
          .removed = task.part == Part::kRemoved,
          .progress = task.progress,
          .staleness = {task.outdated_by}};
}

}  // namespace muster
