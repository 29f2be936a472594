#include "engine/read/run_view.h"

#include "engine/generators/searches.h"
#include "engine/plan/fingerprint.h"
#include "os/filesystem.h"
#include "os/path.h"
#include "places/pool/pool_executor.h"
#include "places/pool/status_file.h"
#include "places/table/executors.h"
#include "probe/provenance/record.h"
#include "schedule/explain.h"
#include "search/trials/study_reader.h"
#include "store/cleaned.h"
#include "store/run_lock.h"

namespace muster {
namespace {

// The wildcard gives way to what the task has logged. What may be text is not to be shown as a
// metric before the task has given something else.
KindRecord as_shown(KindRecord kind, const TaskRecord& task) {
  if (has_wildcard(kind.metrics) && task.metrics) {
    const size_t declared = kind.metrics.size();
    for (const MetricValue& value : task.metrics->found) {
      if (std::ranges::count(std::span(kind.metrics).first(declared), value.name,
                             &MetricSpec::name) == 0)
        kind.metrics.push_back({.name = value.name, .logged = value.name});
    }
  }
  std::erase_if(kind.metrics, [&](const MetricSpec& spec) {
    if (spec.is_wildcard()) return true;
    if (!spec.may_be_text || (task.metrics && task.metrics->find(spec.name))) return false;
    return task.progress.state != State::kDone || (task.metrics && task.metrics->is_text(spec));
  });
  return kind;
}

}  // namespace

std::string digest_own_files(const RunRecord& run, const std::string& run_dir) {
  Digester digester;
  for (const std::string& file : run.own_files) {
    const std::string path = os::join_path(run_dir, file);
    digester.add(os::is_regular(path) ? os::read_file(path).value_or("") : "");
  }
  return fmt::format("{:016x}", digester.value());
}

RunView::RunView(const RunFolder& folder)
    : folder_(folder),
      runner_(RunLock::holder(folder)),
      journals_(open_journals(folder.supervisors())),
      store_(StoreReader::open(folder)),
      run_(store_.run()),
      search_(search::decode_rule(run_.search)),
      kinds_(store_.kinds()),
      picks_(store_.picks()),
      files_(os::join_path(folder.path(), run_.home)),
      versions_(folder.path()),
      may_have_cleaned_tasks_(os::exists(os::join_path(folder.path(), kCleanedFlag))),
      may_have_stale_tasks_(store_.may_have_stale_tasks(
          [&](const Origin& origin) { return static_cast<bool>(files_.judge(origin)); })) {
  std::set<std::string> labels;
  for (const uint64_t version : store_.code_versions()) labels.insert(versions_.label(version));
  has_one_code_ = labels.size() <= 1;
  if (!runner_) runner_ = RunLock::holder(folder);  // A runner may have started meanwhile.
  const JournalOffsets offsets = store_.journal_offsets();
  const bool on_network = os::is_on_network(folder.path());
  std::vector<Event> events;
  for (JournalReader& journal : journals_) {
    const auto& header = journal.header();
    if (!header) continue;
    supervisors_[journal.name()] = {journal.liveness(on_network), header->host.name};
    journal.skip_as_in(offsets);
    journal.read_new(events);
  }
  journals_.clear();
  sort_by_attempt(events);
  for (Event& event : events) recent_.emplace(event.task, std::move(event));
  if (!runner_ && os::exists(jobs_folder(folder.path()))) look_at_jobs();
  if (runner_) workers_ = posted_worker_statuses(workers_folder(folder.path(), run_.place));
}

// Only for a run without a runner, which would keep the store up to date with the jobs.
void RunView::look_at_jobs() {
  Executors executors(folder_.path(), folder_.supervisors());
  for (const TaskId id : store_.active_tasks()) {
    const TaskRecord task = store_.task(id).value_or(TaskRecord());
    if (Executor& executor = executors.holder_of(task); executor.is_queue()) executor.adopt(task);
  }
  for (Executor* executor : executors.all()) {
    for (Event& event : executor->peek()) recent_.emplace(event.task, std::move(event));
    for (auto& [task, job, words] : executor->take_news().remarks)
      jobs_[task] = {std::move(job), std::move(words)};
    std::ranges::move(executor->workers(), std::back_inserter(workers_));
  }
}

std::string RunView::note() const { return latest_note(folder_.path()); }

std::optional<std::string> RunView::campaign_to_reread() const {
  // Format 1, which has no `home`, guessed goals.
  if (run_.campaign_file.empty() ||
      (!may_have_stale_tasks_ && !run_.home.empty() &&
       run_.own_files_digest == digest_own_files(run_, folder_.path()))) {
    return std::nullopt;
  }
  const std::string path = os::normal_path(os::join_path(folder_.path(), run_.campaign_file));
  if (!os::is_regular(path)) return std::nullopt;
  return path;
}

void RunView::compare_with(TaskSource& source) {
  Diagnostics diagnostics;
  Campaign campaign = source.expand(folder_.path(), diagnostics);
  diagnostics.throw_if_errors();
  campaign.run_dir = folder_.path();
  FollowedCheckpoints followed(campaign, source);
  Origins origins;
  const ForEachRecord records = [&](const VisitRecord& visit) {
    for_each(Detail::kProgress, visit);
  };
  Searches(campaign, source).restore(records);
  grow_and_match(campaign, followed, checkpoints(), false, origins.noting(records));

  FileDigests inputs;
  Lineage lineage(campaign, source, stored_metrics(campaign, [&](TaskId id) { return task(id); }));
  std::unordered_map<TaskId, Revision> revisions;
  for (const TaskIndex index : in_order_of_steps(campaign)) {
    Task& task = campaign.tasks[index];
    if (task.progress.attempts == 0) continue;
    const Command preview = source.preview(campaign, task, diagnostics);
    diagnostics.throw_if_errors();
    task.fingerprint = fingerprint_at_load(campaign, preview, inputs).value;
    Staleness staleness =
        task.progress.has_result() ? lineage.judge(task, origins.of(task.id)) : Staleness();
    task.outdated_by = staleness.cause;
    if (task.is_stale()) present_origins_[task.id] = lineage.origin_now(task);
    revisions[task.id] = {task.fingerprint, campaign.kind_of(task).id, std::move(staleness)};
  }
  revisions_ = std::move(revisions);
  run_.results = campaign.results;
  take_goal_of_search(source);
  studies_.reset();
  for (const Kind& kind : campaign.kinds) {
    kinds_.try_emplace(kind.id, KindRecord{kind.request, kind.retries, kind.metrics});
  }
}

// The tasks are those of the last launch, so only how they are judged can follow the file.
void RunView::take_goal_of_search(TaskSource& source) {
  if (!search_ || source.trials() == nullptr) return;
  const search::Rule& now = source.trials()->rule();
  if (now.steps == search_->steps)
    std::tie(search_->metric, search_->goal) = std::tie(now.metric, now.goal);
}

const std::vector<search::Study>& RunView::studies() {
  if (studies_) return *studies_;
  if (!search_) return studies_.emplace();
  search::StudyReader reader(*search_);
  for_each(Detail::kAttempt, [&](TaskRecord& task) {
    if (task.step == search_->steps.back() && !task.removed && has_ended(task.progress.state))
      read_metrics(task, os::join_path(folder_.path(), task.folder), nullptr);
    reader.add(task);
  });
  return studies_.emplace(reader.studies());
}

RunView::StepMetrics RunView::launched_metrics() {
  StepMetrics metrics;
  const KindRecords stored = store_.kinds();
  store_.for_each_task(Detail::kProgress, [&](TaskRecord& task) {
    const auto kind = stored.find(task.kind);
    if (!task.removed && kind != stored.end()) metrics.try_emplace(task.step, kind->second.metrics);
  });
  return metrics;
}

void RunView::take_metrics(StepMetrics metrics, Reread reread) {
  step_metrics_ = std::move(metrics);
  reread_ = std::move(reread);
}

void RunView::for_each(Detail detail, const VisitRecord& visit) {
  store_.for_each_task(detail, [&](TaskRecord& task) {
    bring_up_to_date(task);
    visit(task);
  });
}

std::optional<TaskRecord> RunView::task(TaskId id) {
  auto task = store_.task(id);
  if (task) bring_up_to_date(*task);
  return task;
}

std::vector<AttemptStarted> RunView::running_attempts() {
  const std::vector<TaskId> stored = store_.active_tasks();
  std::set<TaskId> ids(stored.begin(), stored.end());
  for (const auto& [id, event] : recent_) ids.insert(id);
  std::vector<AttemptStarted> attempts;
  for (const TaskId id : ids) {
    const auto record = task(id);
    if (record && record->start && is_active(record->progress.state) && record->batch.empty())
      attempts.push_back(*record->start);
  }
  return attempts;
}

void RunView::add_names(Vocabulary& vocabulary, const Selection& selection) {
  vocabulary.steps.insert(run_.steps.begin(), run_.steps.end());
  for (const auto& [id, kind] : kinds_) vocabulary.add(kind.metrics);
  for (const auto& [step, metrics] : step_metrics_) vocabulary.add(metrics);
  store_.for_each_task(Detail::kProgress,
                       [&](TaskRecord& task) { vocabulary.add(task.id, task.step, task.params); });
  if (selection.has_condition()) add_logged_names(vocabulary);
}

void RunView::select(const Query& query, const std::function<void(const TaskView&)>& visit) {
  const Selection& selection = query.selection;
  if (selection.needs_check()) {
    Vocabulary vocabulary;
    add_names(vocabulary, selection);
    selection.check(vocabulary);
  }
  const Detail detail =
      std::max(query.detail, selection.has_condition() ? Detail::kAttempt : Detail::kProgress);
  for_each(detail, [&](TaskRecord& task) { show(query, task, visit); });
}

void RunView::add_logged_names(Vocabulary& vocabulary) {
  if (std::ranges::none_of(kinds_,
                           [](const auto& kind) { return has_wildcard(kind.second.metrics); }))
    return;
  for_each(Detail::kAttempt, [&](TaskRecord& task) {
    if (!has_wildcard(kinds_[task.kind].metrics)) return;
    read_metrics(task, os::join_path(folder_.path(), task.folder), nullptr);
    vocabulary.add(task.metrics);
  });
}

std::vector<TaskTally> RunView::summarise(const Query& query,
                                          const std::function<void(const TaskView&)>& visit) {
  if (!query.selection.is_everything() || query.with_removed || !revisions_.empty() ||
      may_have_stale_tasks_ || may_have_cleaned_tasks_ || !has_one_code_ || search_) {
    select(query, visit);
    return {};
  }
  std::vector<TaskTally> tallies =
      store_.tally_tasks([&](TaskId id) { return recent_.contains(id); },
                         [&](TaskRecord& task) {
                           bring_up_to_date(task);
                           show(query, task, visit);
                         });
  for (TaskTally& tally : tallies) {
    TaskRecord sample{.kind = tally.kind, .reason = tally.reason};
    if (tally.state == State::kPending) explain_waiting(sample);
    tally.reason = sample.reason;
  }
  return tallies;
}

void RunView::show(const Query& query, TaskRecord& task,
                   const std::function<void(const TaskView&)>& visit) {
  const Selection& selection = query.selection;
  const bool is_hidden = (task.removed || task.progress.is_dropped()) && !query.with_removed &&
                         !is_active(task.progress.state) && !selection.names_id(task.id);
  if (is_hidden || !selection.admits(task)) return;
  std::string dir = os::join_path(folder_.path(), task.folder);
  if (query.with_metrics || selection.has_condition()) read_metrics(task, dir, query.live_metrics);
  if (!selection.meets_condition(task)) return;
  const KindRecord& kind = kinds_[task.kind];
  if (std::ranges::none_of(kind.metrics, &MetricSpec::may_be_text) && !has_wildcard(kind.metrics))
    return visit({task, kind, std::move(dir)});
  if (!has_wildcard(kind.metrics) || (task.metrics && !task.metrics->found.empty()))
    return visit({task, as_shown(kind, task), std::move(dir)});
  const auto [bare, is_new] = bare_kinds_.try_emplace(task.kind);
  if (is_new) bare->second = as_shown(kind, task);
  visit({task, bare->second, std::move(dir)});
}

void RunView::bring_up_to_date(TaskRecord& task) {
  if (is_active(task.progress.state) && !task.start) {
    const TaskRecord whole = store_.task(task.id).value_or(task);
    std::tie(task.start, task.outcome) = std::tie(whole.start, whole.outcome);
  }
  for (auto [recent, end] = recent_.equal_range(task.id); recent != end; ++recent) {
    const bool is_start = std::holds_alternative<AttemptStarted>(recent->second.what);
    // The runner looks at a task's inputs again as it starts it.
    if (task.take(recent->second, kinds_[task.kind].retries) && is_start && task.batch.empty()) {
      task.fingerprint = task.progress.fingerprint;
    }
  }
  if (is_active(task.progress.state) && task.batch.empty()) check_supervisor(task);
  if (const auto job = jobs_.find(task.id); job != jobs_.end() && !task.batch.empty())
    std::tie(task.job, task.reason) = job->second;
  if (place_of_ticket(task.batch))
    task.reason = task.progress.state == State::kRunning && task.start
                      ? "on " + task.start->host
                      : std::string(kWaitsForWorker);
  if (task.progress.state == State::kPending && !task.removed) explain_waiting(task);

  if (const auto revision = revisions_.find(task.id); revision != revisions_.end()) {
    task.fingerprint = revision->second.fingerprint;
    task.kind = revision->second.kind;
    task.staleness = revision->second.staleness;
  } else if (task.progress.has_result()) {
    judge_alone(task);
  }
  if (const auto pick = picks_.find(task.id); pick != picks_.end() && task.progress.attempts > 0)
    task.picked = pick->second;
  task.is_cleaned = may_have_cleaned_tasks_ && task.progress.has_result() &&
                    os::exists(fmt::format("{}/{}/{}", folder_.path(), task.folder, kCleanedMark));
  task.code = versions_.label(task.origin.code);
  const auto metrics = step_metrics_.find(task.step);
  if (metrics != step_metrics_.end() && revised_kinds_.insert(task.kind).second)
    kinds_[task.kind].metrics = metrics->second;
}

// Judges a task without the campaign. What the last launch has found stands, unless the files say
// otherwise.
void RunView::judge_alone(TaskRecord& task) {
  Staleness own = files_.judge(task.origin);
  if (own ||
      (task.staleness.cause == Staleness::Cause::kFile && files_.has_all_files_of(task.origin)))
    task.staleness = std::move(own);
}

Origin RunView::present_origin(const TaskRecord& task) {
  const auto known = present_origins_.find(task.id);
  Origin origin = known != present_origins_.end() ? known->second : Origin();
  origin.code = task.origin.code;
  origin.files = files_.as_they_are(task.origin);
  origin.written = task.origin.written;
  return origin;
}

void RunView::check_supervisor(TaskRecord& task) {
  const auto found = supervisors_.find(task.start ? task.start->supervisor : "");
  if (found == supervisors_.end() && runner_) return;  // The supervisor is newer than the list.
  const Supervisor supervisor = found != supervisors_.end() ? found->second : Supervisor();
  if (supervisor.liveness == Liveness::kUnknown) {
    task.reason = fmt::format("on {}, as far as can be told from here", supervisor.host);
  } else if (supervisor.liveness == Liveness::kDead) {
    unswept_.insert(task.id);
    const Outcome loss{.ending = Ending::kLost, .reason = "lost: its supervisor died"};
    task.take({task.id, AttemptEnded{task.progress.serial, loss}}, kinds_[task.kind].retries);
  }
}

void RunView::explain_waiting(TaskRecord& task) {
  const std::string& waits_for = kinds_[task.kind].waits_for;
  const bool is_retry =
      task.progress.attempts > 0 && !task.reason.empty() && !task.reason.starts_with("waiting");
  if (is_retry) {
    task.reason = "to be retried after: " + task.reason;
  } else if (task.reason.empty()) {
    task.reason = !runner_            ? "waiting for 'muster run': the run has no runner"
                  : waits_for.empty() ? "waiting for its turn"
                                      : waits_for;
  }
}

std::shared_ptr<const MetricPlan> RunView::metric_plan(const TaskRecord& task) {
  const std::vector<MetricSpec>& specs = kinds_[task.kind].metrics;
  if (!latest_plan_ || latest_plan_->specs != specs) latest_plan_ = plans_.plan_for(specs);
  return latest_plan_;
}

void RunView::read_metrics(TaskRecord& task, const std::string& dir, LiveMetrics* live) {
  const std::vector<MetricSpec>& specs = kinds_[task.kind].metrics;
  if (specs.empty() || task.progress.attempts == 0 || task.progress.state == State::kQueued ||
      task.reason.starts_with(kLostCheckpoint)) {
    task.metrics.reset();
    return;
  }
  const auto plan = metric_plan(task);
  const bool is_followed = live != nullptr && is_active(task.progress.state);
  if (!is_followed && task.metrics && (task.metrics->specs == plan->digest || !os::exists(dir))) {
    if (live != nullptr) live->forget(task.id);
    return;
  }
  const bool is_reread = reread_ && task.progress.state == State::kDone &&
                         !os::exists(os::join_path(dir, specs.front().file));
  if (auto values = is_reread ? reread_(task) : std::nullopt) {
    task.metrics = std::move(values);
    return;
  }
  task.metrics = live != nullptr ? live->of(task, plan, dir)
                                 : MetricReader(plan, dir).finish(task.progress.state);
}

std::unique_ptr<RunView> view_once_stored(const RunFolder& folder) {
  constexpr Duration kPatience = std::chrono::seconds(20);
  Instant give_up_at;
  for (int64_t before = 0;;) {
    auto view = std::make_unique<RunView>(folder);
    const int64_t left = view->unstored_tasks();
    if (std::exchange(before, left) != left) give_up_at = os::now() + kPatience;
    if (left == 0 || !view->runner() || os::now() > give_up_at) return view;
    view.reset();
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
}

}  // namespace muster
