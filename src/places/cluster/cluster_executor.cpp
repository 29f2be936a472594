#include "places/cluster/cluster_executor.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"

namespace muster {
namespace {

constexpr int kMostRemovalTries = 2;    // A job that stays has been barred, and will do nothing.
constexpr int kMostAtCluster = 50'000;  // Each task takes memory here, and a place in the queue.
constexpr Duration kReportLifetime = std::chrono::seconds(30);

}  // namespace

void ClusterExecutor::describe(Capacity& capacity) {
  capacity.queue = link_.cluster->title();
  capacity.nodes = link_.cluster->spans_nodes() ? INT32_MAX : 1;
  capacity.hint_for_more_nodes = "several need --on slurm";
  capacity.delegates_limits = link_.context.options.submits_ahead;
  if (!capacity.delegates_limits && !capacity.tasks) capacity.tasks = kMostAtCluster;
  maker_.keep_to(capacity);
}

std::optional<Event::What> ClusterExecutor::submit(const Assignment& assignment) {
  JobTask job_task = maker_.make(assignment);
  assignment.record(job_task.order());
  return Queued{sender_.add(std::move(job_task))};
}

void ClusterExecutor::adopt(const TaskRecord& task) {
  if (auto place = tracker_.adopt(task)) sender_.note_adopted(task.id, std::move(*place));
}

bool ClusterExecutor::has_other_terms(const Order& preview, int retries) const {
  const std::string terms = tracker_.terms_of(preview.task);
  return !terms.empty() && terms != maker_.terms_for(preview, retries);
}

void ClusterExecutor::stop(TaskId task, Urgency urgency) {
  if (sender_.withdraw(task)) {
    link_.events.push_back({task, fate_after(urgency)});
  } else {
    tracker_.stop(task, urgency);
  }
}

// What is being sent may have been cancelled meanwhile, and must then be removed.
bool ClusterExecutor::is_busy() const {
  return !has_let_go_ && (!link_.unwanted_jobs.empty() || is_removing_ || sender_.is_calling());
}

ExecutorNews ClusterExecutor::take_news() {
  ExecutorNews news = std::exchange(link_.news, {});
  news.is_sending = sender_.has_unsent() && !sender_.is_delayed();
  news.refusal = sender_.refusal();
  return news;
}

void ClusterExecutor::prepare(os::Poller& poller) {
  if (has_let_go_) return;
  if (!call_.is_under_way() && !sender_.refusal()) begin_call();
  call_.prepare(poller);
  if (!link_.events.empty()) poller.wake_at(Instant());
  tracker_.prepare(poller);
  if (call_.is_under_way()) return;
  poller.wake_at(sender_.next_call());
  if (tracker_.has_tasks()) poller.wake_at(link_.pace.next_query());
}

std::vector<Event> ClusterExecutor::collect(const os::Poller& poller) {
  if (!has_let_go_) {
    call_.finish_if_done(poller);
    tracker_.look_if_due(poller);
  }
  const auto is_end = [](const Event& event) {
    return std::holds_alternative<AttemptEnded>(event.what);
  };
  if (std::ranges::any_of(link_.events, is_end)) link_.pace.hasten_send();
  return std::exchange(link_.events, {});
}

std::vector<Event> ClusterExecutor::catch_up() {
  tracker_.take_first_look();
  // The plan depends on what has become of the jobs, so an absence is worth the time to prove it.
  for (int count = 0; count < kAbsencesUntilGone; ++count) {
    if (!tracker_.has_tasks() || is_being_submitted_to(link_.context.run_dir)) break;
    if (count > 0) os::sleep_for(kAbsenceUntilGone / (kAbsencesUntilGone - 1));
    const Instant asked = os::now();
    take_report(query(tracker_.questions(), {}), asked);
    if (!tracker_.misses_jobs()) break;
  }
  return std::exchange(link_.events, {});
}

std::vector<Event> ClusterExecutor::peek() {
  // For a command that looks again and again. By the run and the cluster.
  static std::map<std::string, std::pair<Instant, Report>> reports;
  tracker_.take_first_look();
  if (tracker_.has_tasks()) {
    auto& [expiry, report] = reports[link_.context.run_dir + "/" + link_.cluster->name()];
    if (os::now() > expiry) {
      report = query(tracker_.questions(), {});
      expiry = os::now() + kReportLifetime;
    }
    if (!report.failure) tracker_.hear(report, os::now());
  }
  return std::exchange(link_.events, {});
}

void ClusterExecutor::let_go() {
  call_.abandon();
  if (!std::exchange(has_let_go_, true)) sender_.give_back_unsent();
}

std::vector<Submission> ClusterExecutor::plan_submissions(std::vector<JobTask> job_tasks,
                                                          const SiteLimits& limits) {
  Batch batch = sender_.new_batch("BATCH", jobs_folder(link_.context.run_dir) + "/muster");
  batch.job_tasks = std::move(job_tasks);
  PackedBatch packed = Bundler().pack(std::move(batch), *link_.cluster, link_.site, limits);
  for (const auto& [tasks, reason] : packed.refused) throw UsageError(reason.message, reason.hint);
  return std::move(packed.submissions);
}

std::vector<std::string> ClusterExecutor::rehearse(const std::vector<Assignment>& assignments) {
  std::vector<JobTask> job_tasks;
  job_tasks.reserve(assignments.size());
  for (const Assignment& assignment : assignments) job_tasks.push_back(maker_.make(assignment));
  const Cluster& cluster = *link_.cluster;
  const SiteLimits limits = cluster.limits(link_.site, {}).value_or(SiteLimits());

  std::vector<std::string> texts;
  for (const Submission& submission : plan_submissions(std::move(job_tasks), limits)) {
    int64_t tasks = 0;
    for (const std::vector<JobTask>& job : submission.jobs) tasks += std::ssize(job);
    texts.push_back(
        fmt::format("# step {}: {} in {}\n{}", submission.sample().step, count_of(tasks, "task"),
                    count_of(std::ssize(submission.jobs), "job"), cluster.describe(submission)));
  }
  return texts;
}

void ClusterExecutor::begin_call() {
  sender_.seal_batch_if_due();
  if (!link_.unwanted_jobs.empty()) {
    remove_jobs();
  } else if (auto work = sender_.take_due_call()) {
    call_.begin(std::move(work));
  } else if (tracker_.has_tasks() && os::now() >= link_.pace.next_query()) {
    ask();
  }
}

Report ClusterExecutor::query(std::vector<Question> asked, const std::stop_token& stop) const {
  Report report = link_.cluster->query(asked, stop);
  report.asked = std::move(asked);
  return report;
}

void ClusterExecutor::ask() {
  call_.begin([this, asked = tracker_.questions()](
                  const std::stop_token& stop) -> os::BackgroundCall::Completion {
    await_submitters(link_.context.run_dir, stop);
    const Instant when = os::now();
    return [this, when, report = query(asked, stop)] { take_report(report, when); };
  });
}

void ClusterExecutor::take_report(const Report& report, Instant asked) {
  link_.pace.queried(os::now(), !report.failure);
  const bool has_told = std::exchange(has_told_of_silence_, report.failure.has_value());
  if (!report.failure) {
    tracker_.hear(report, asked);
    sender_.settle_doubt(report);
  } else if (!has_told) {
    link_.news.warnings.push_back(
        {fmt::format("{} does not answer: {}", link_.cluster->title(), *report.failure),
         "its jobs go on, and Muster asks again later"});
  }
}

void ClusterExecutor::remove_jobs() {
  is_removing_ = true;
  call_.begin([this, sent = tracker_.all_sent(), ids = std::exchange(link_.unwanted_jobs, {})](
                  const std::stop_token& stop) -> os::BackgroundCall::Completion {
    return [this, ids, has_worked = link_.cluster->cancel(ids, sent, stop)] {
      is_removing_ = false;
      link_.pace.hasten_query();
      if (has_worked) return;
      if (++failed_removals_ % kMostRemovalTries != 0) {
        link_.unwanted_jobs.insert(link_.unwanted_jobs.end(), ids.begin(), ids.end());
        return;
      }
      link_.news.warnings.push_back(
          {fmt::format("{} could not be removed from {}", count_of(std::ssize(ids), "job"),
                       link_.cluster->title()),
           "each ends by itself, without running what was cancelled"});
    };
  });
}

}  // namespace muster
