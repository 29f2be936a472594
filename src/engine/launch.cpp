#include "engine/launch.h"

#include <algorithm>
#include <variant>

#include "base/errors.h"
#include "base/strings.h"
#include "engine/draft.h"
#include "engine/plan/review.h"
#include "engine/plan/search_limits.h"
#include "engine/read/run_view.h"
#include "engine/run/ahead.h"
#include "engine/run/attempt_memory.h"
#include "os/path.h"
#include "probe/provenance/record.h"
#include "probe/provenance/repository.h"
#include "probe/python_environment.h"
#include "schedule/explain.h"
#include "store/run_index.h"

namespace muster {
namespace {

// A removed task that still runs takes up room until it ends, so the launch has to know it.
void add_removed_running_tasks(Campaign& campaign, OpenRun& run) {
  std::map<TaskId, const TaskRecord*> unknown;
  for (const TaskRecord& record : run.adopted()) unknown[record.id] = &record;
  for (const Task& task : campaign.tasks) unknown.erase(task.id);
  KindRecords kinds = unknown.empty() ? KindRecords() : run.store().kinds();

  for (const auto& [id, record] : unknown) {
    auto step = std::ranges::find(campaign.steps, record->step, &Step::name);
    if (step == campaign.steps.end()) step = campaign.steps.insert(step, {record->step});
    const KindRecord& kind = kinds[record->kind];
    campaign.tasks.push_back(
        {.kind = campaign.intern({.step = static_cast<StepIndex>(step - campaign.steps.begin()),
                                  .request = kind.request,
                                  .retries = kind.retries,
                                  .metrics = kind.metrics}),
         .params = record->params,
         .id = id,
         .folder = record->folder,
         .fingerprint = record->fingerprint,
         .progress = record->progress,
         .part = Part::kRemoved});
  }
}

void save_tasks(Store& store, const Campaign& campaign, TaskSource& source, const Plan& plan,
                const Dependencies& dependencies) {
  const Matching& matching = plan.matching;
  for (const Kind& kind : campaign.kinds) store.save_kind(kind);
  for (const TaskId id : matching.newly_removed) store.mark_removed(id);
  store.save_waits({});
  store.save_unstored(plan.postponed.end - plan.postponed.first);

  Diagnostics none;  // The plan has reported all mistakes.
  for (TaskIndex index = 0; index < matching.rows.size(); ++index) {
    const Task& task = campaign.tasks[index];
    if (task.part == Part::kRemoved || plan.postponed.has(index)) continue;
    const bool is_pending = task.progress.state == State::kPending;
    const bool is_current = matching.rows[index] == Matching::Row::kCurrent;
    if (!is_current || (is_pending && !task.gates.empty())) {
      store.save_task(campaign, task, waiting_reason(dependencies, campaign, index));
    }
    // A task that has run keeps the command that it ran.
    if (!is_current && is_pending)
      store.save_command(task.id, source.preview(campaign, task, none));
  }
}

RunRecord describe_run(const Campaign& campaign, const LaunchOptions& options) {
  RunRecord run{.name = campaign.name,
                .overrides = options.overrides,
                .format = options.format,
                .format_options = options.format_options,
                .place = chosen_place(options.places).name,
                .workers = options.places.worker_words,
                .home = os::relative_path(campaign.home, campaign.run_dir),
                .python = python_environment()};
  for (const Step& step : campaign.steps) run.steps.push_back(step.name);
  run.experiment_params = campaign.experiment_params;
  run.results = campaign.results;
  for (const Card& card : options.capacity.cards) run.cards.push_back(card.id);
  if (!options.campaign_file.empty()) {
    run.campaign_file = os::relative_path(options.campaign_file, campaign.run_dir);
  }
  for (const std::string& file : campaign.own_files) {
    run.own_files.push_back(os::relative_path(file, campaign.run_dir));
  }
  if (!campaign.depends_on_other_files) {
    run.own_files_digest = digest_own_files(run, campaign.run_dir);
  }
  return run;
}

void warn_of_other_file(const RunRecord& earlier, const RunRecord& now, RunObserver& observer) {
  const std::string_view before = os::name_of(earlier.campaign_file);
  if (before.empty() || before == os::name_of(now.campaign_file)) return;
  observer.warn(fmt::format("this run was last launched from another file, {}", before),
                "to keep two campaigns apart, give each its own 'name' or --dir");
}

void warn_of_other_python(const RunRecord& earlier, const RunRecord& now, RunObserver& observer) {
  if (earlier.name.empty() || earlier.python == now.python) return;
  const auto or_none = [](const std::string& text) { return text.empty() ? "none" : text; };
  observer.warn(
      fmt::format("the Python environment is not that of the last launch: it was {}, and is {}",
                  or_none(earlier.python), or_none(now.python)),
      "tasks get the environment of this shell; activating it under 'setup' makes that certain");
}

// Gives whether a real launch would draw other trials.
bool draw_for_show(Searches& searches) {
  searches.draw_ahead();
  const bool is_open = searches.draws_more();
  searches.draw_examples();
  return is_open && searches.rule().method == search::Rule::Method::kLearn;
}

// The assignments of all pending tasks, with their previews for orders.
std::vector<Assignment> preview_assignments(const Campaign& campaign, TaskSource& source,
                                            const Dependencies& dependencies,
                                            const LaunchOptions& options, const Forecast& forecast,
                                            RunObserver& observer) {
  std::vector<Assignment> assignments;
  std::vector<bool> is_submitted(campaign.tasks.size());
  int64_t later = 0;
  for (TaskIndex index = 0; index < campaign.tasks.size(); ++index) {
    const Task& task = campaign.tasks[index];
    if (task.part != Part::kSelected || task.progress.state != State::kPending) continue;
    const bool is_ready = dependencies.readiness(index).verdict == Readiness::Verdict::kReady;
    auto needs = is_ready || !options.places.submits_ahead
                     ? std::nullopt
                     : needs_for_queue(campaign, source, task,
                                       [&](TaskIndex other) { return is_submitted[other]; });
    is_submitted[index] = is_ready || needs;
    later += is_submitted[index] ? 0 : 1;
    const auto time = forecast.time_of(index);
    const auto preview = [&] { return preview_order(campaign, source, options, task); };
    assignments.push_back({.task = index,
                           .allocation = {campaign.kind_of(task).request},
                           .needs = std::move(needs).value_or(std::vector<Need>()),
                           .usual_time = time ? std::optional(time->ample) : std::nullopt,
                           .preview = preview,
                           .make_order = [=](uint32_t retry, const Allocation& allocation) {
                             Order order = preview();
                             order.attempt += retry;
                             order.start.allocation = allocation;
                             return order;
                           }});
  }
  if (later > 0) {
    observer.note(fmt::format("{} would be submitted only when what {} is done",
                              count_of(later, "task"), later == 1 ? "it needs" : "they need"));
  }
  return assignments;
}

void note_provenance(const RunFolder& folder, const Campaign& campaign,
                     const LaunchOptions& options, RunObserver& observer) {
  folder.note_launch();
  register_run(folder);
  record_launch(folder.path(), campaign.home, campaign.own_files, options.note,
                options.command_line);
  if (has_git_hung()) {
    observer.warn("git did not answer in time, so this launch's provenance may lack the commit",
                  "MUSTER_CALL_LIMIT gives it more seconds");
  }
}

// Warns of what has changed since the last launch, and stores the plan.
void store_plan(Draft& draft, OpenRun& run, const Dependencies& dependencies,
                const LaunchOptions& options, RunObserver& observer) {
  announce(draft.plan, observer);
  if (run.store().was_rebuilt())
    observer.warn(
        "the run's database was damaged or missing, and has been rebuilt from its journals",
        "nothing is lost");

  RunRecord record = describe_run(draft.campaign, options);
  record.began = draft.began;
  if (!draft.searches.studies().empty()) record.search = search::encode(draft.searches.rule());
  warn_of_other_python(draft.earlier, record, observer);
  warn_of_other_file(draft.earlier, record, observer);
  draft.code().describe(record);

  run.store().save_run(record);
  save_tasks(run.store(), draft.campaign, draft.source, draft.plan, dependencies);
  draft.checkpoints.save(run.store());
  if (draft.plan.needs_review) review_results(draft.campaign, draft.source, run.store());
  run.settle();
}

// A launch that has made way for the one that a second `muster run` has asked for.
struct Succession {
  NextLaunch next;
  RunLock lock;
};

// `lock` is that of the launch before, if any.
std::variant<RunEnd, Succession> launch_once(TaskSource& source, const RunFolder& folder,
                                             LaunchOptions options, Diagnostics diagnostics,
                                             RunObserver& observer, Feeding& feeding,
                                             std::optional<RunLock> lock) {
  Draft draft(source, folder, diagnostics);
  Campaign& campaign = draft.campaign;
  auto executors = std::make_unique<Executors>(folder.path(), folder.supervisors(), campaign,
                                               observer, options.places);
  executors->chosen().describe(options.capacity);
  std::optional<OpenRun> run;
  const auto open = [&] {
    folder.create();
    run.emplace(folder, lock ? std::move(*lock) : RunLock::take(folder, feeding.inbox_name()),
                std::move(executors));
  };
  if (lock) lock->confirm();
  if (folder.exists()) open();
  draft.make_plan(run ? &*run : nullptr, options, observer, diagnostics);
  if (!run) {
    open();
    if (!run->store().run().name.empty()) {
      throw RunInUse(
          fmt::format("the run in {} was in use by another runner a moment ago", folder.shown()),
          "run the same command again to resume it");
    }
  }
  observer.warn(diagnostics);
  add_removed_running_tasks(campaign, *run);
  Dependencies dependencies(campaign);
  store_plan(draft, *run, dependencies, options, observer);
  const bool has_work =
      campaign.is_searching || !std::ranges::all_of(campaign.tasks, [](const Task& task) {
        return has_ended(task.progress.state);
      });
  draft.code().save(folder, has_work);
  note_provenance(folder, campaign, options, observer);
  for (Executor* executor : run->executors().all()) executor->begin();
  feeding.confirm(campaign, draft.plan, options);

  const size_t planned = campaign.tasks.size();
  Forecast forecast = recall_forecast(campaign, options.capacity, [&](const auto& visit) {
    if (has_work) run->store().for_recent_successes(visit);
  });
  const Launched launched{
      campaign, source,       dependencies, forecast, draft.checkpoints,   draft.searches,
      *run,     draft.code(), options,      observer, draft.plan.postponed};
  const std::optional<RunEnd> end = [&] {
    Runner runner(launched, feeding);
    observer.began(campaign, options.capacity);
    return runner.run_to_end();
  }();
  if (!end) return Succession{feeding.take_next(launched), run->give_up_lock()};
  if (has_work || campaign.tasks.size() > planned) {
    const StaleResults stale = review_results(campaign, source, run->store());
    if (stale.count > draft.plan.stale)
      warn_of_stale_tasks(stale.count, stale.first_reason, observer);
  }
  run->settle();
  feeding.close(*end);
  run.reset();  // The final report may wait long for a reader, and the run is free meanwhile.
  observer.finished();
  return *end;
}

}  // namespace

RunEnd launch(TaskSource& source, const RunFolder& folder, LaunchOptions options,
              Diagnostics diagnostics, RunObserver& observer, ReadRequest read_request) {
  Feeding feeding(folder, std::move(read_request));
  auto outcome = launch_once(source, folder, std::move(options), std::move(diagnostics), observer,
                             feeding, std::nullopt);
  while (std::holds_alternative<Succession>(outcome)) {
    auto [next, lock] = std::get<Succession>(std::move(outcome));
    observer.note("another 'muster run' has handed over its tasks");
    outcome = launch_once(*next.source, folder, std::move(next.options),
                          std::move(next.diagnostics), observer, feeding, std::move(lock));
  }
  return std::get<RunEnd>(outcome);
}

std::vector<std::string> rehearse(TaskSource& source, const RunFolder& folder,
                                  LaunchOptions options, Diagnostics diagnostics,
                                  RunObserver& observer,
                                  const std::function<void(const TaskView&)>& show) {
  Draft draft(source, folder, diagnostics);
  Campaign& campaign = draft.campaign;
  Searches& searches = draft.searches;
  Executors executors(folder.path(), folder.supervisors(), campaign, observer, options.places);
  executors.chosen().describe(options.capacity);
  std::optional<RunView> view;
  History history;
  if (folder.exists()) {
    view.emplace(folder);
    history.for_each = [&](const VisitRecord& visit) {
      view->for_each(RunView::Detail::kProgress, visit);
    };
    history.load = [&](TaskId id) { return view->task(id); };
    history.checkpoints = view->checkpoints();
  }
  searches.restore(history.for_each);
  const bool has_examples = may_draw_trials(searches.rule(), options) && draw_for_show(searches);
  Diagnostics lacking;
  CodeGuard code(campaign, source, view ? view->run() : RunRecord(), {}, observer, lacking);
  const Plan plan = make_plan(campaign, source, draft.checkpoints, searches, code, history, options,
                              true, diagnostics);
  diagnostics.add_all(lacking, Diagnostic::Severity::kWarning);
  diagnostics.throw_if_errors();
  observer.warn(diagnostics);
  announce(plan, observer);

  if (has_examples)
    observer.note("the search will choose its trials by the results; these are only examples");
  for (const Step& step : campaign.steps) {
    if (!step.follows) continue;
    observer.note(fmt::format("step '{}' will get tasks for the files that '{}' writes", step.name,
                              campaign.steps[step.follows->step].name));
  }

  const Dependencies dependencies(campaign);
  for (TaskIndex index = 0; index < campaign.tasks.size(); ++index) {
    Task& task = campaign.tasks[index];
    if (task.part != Part::kSelected || !task.counts()) continue;
    if (task.progress.state == State::kPending) size_next_attempt(campaign, source, task);
    TaskRecord record = record_of(campaign, task);
    record.reason = waiting_reason(dependencies, campaign, index);
    record.command = source.preview(campaign, task, diagnostics);
    if (const auto stored = task.progress.attempts > 0 ? history.load(task.id) : std::nullopt) {
      std::tie(record.start, record.outcome, record.metrics) =
          std::tie(stored->start, stored->outcome, stored->metrics);
    }
    const Kind& kind = campaign.kind_of(task);
    show({record, {kind.request, kind.retries, kind.metrics}, campaign.dir_of(task)});
  }
  if (!options.capacity.is_queue()) return {};
  const Forecast forecast = recall_forecast(campaign, options.capacity, [&](const auto& visit) {
    if (view) view->for_recent_successes(visit);
  });
  return executors.chosen().rehearse(
      preview_assignments(campaign, source, dependencies, options, forecast, observer));
}

}  // namespace muster
