#include "places/cluster/job_watch.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/filesystem.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using namespace job_record;
using Phase = JobStatus::Phase;

constexpr Duration kStopPatience = 15s;  // For a job to see a request, beyond its tasks' own time.
constexpr Duration kNetworkLag = 90s;    // NFS clients keep what they know of a file for a minute.
constexpr Duration kRemovalInterval = 10s;

}  // namespace

const Sent* WatchedSubmission::sent_with(int job) const {
  const auto found = std::ranges::find_if(
      sent, [&](const Sent& range) { return job >= range.from && job < range.to; });
  return found == sent.end() ? nullptr : &*found;
}

void JobWatch::take(TaskId task, WatchedTask watched) {
  job_.tasks[task] = std::move(watched);
  ++submission_.task_count;
}

void JobWatch::release(TaskId task, Event::What what) {
  link_.events.push_back({task, std::move(what)});
  job_.tasks.erase(task);
  --submission_.task_count;
}

void JobWatch::note_sent() {
  if (job_.is_unwanted && !id().empty()) link_.unwanted_jobs.push_back(id());
  remark();
}

void JobWatch::give_back_unsent(const Returned& returned) {
  if (!has_tasks() || !bar()) return;
  while (has_tasks()) release(job_.tasks.begin()->first, returned);
}

void JobWatch::remark_on_unsent(const std::string& words) {
  if (std::exchange(job_.said, words) == words) return;
  for (const auto& [task, watched] : job_.tasks) link_.news.remarks.push_back({task, "", words});
}

void JobWatch::give_back_after_move(bool belongs_to_original) {
  const JobEnd end{
      "its job",
      {.words = "belongs to the run that this one is a copy of", .ending = Ending::kLost}};
  for (const auto& [task, watched] : std::map(job_.tasks)) {
    if (belongs_to_original) {
      end_task(task, end);
    } else if (!link_.is_reader()) {
      stop(task, Urgency::kRetract);
    }
  }
}

void JobWatch::note_listing(bool is_missing, Instant asked) {
  if (job_.absences == 0) job_.absent_since = asked;
  job_.absences = is_missing || job_.is_in(Phase::kOver) ? job_.absences + 1 : 0;
  if (job_.absences == 0 || !has_tasks()) return;
  if (job_.is_in(Phase::kOver)) {
    if (job_.needs_second_word()) link_.pace.hasten_query();
    return;
  }
  // A reader asks once, and nothing is done for what it concludes.
  if (link_.is_reader() || job_.is_proven_absent(asked))
    return take_status({.phase = Phase::kOver, .id = id()}, asked);
  link_.pace.hasten_query();
}

void JobWatch::advance() {
  if (!has_tasks()) return;
  if (job_.is_in(Phase::kOver)) conclude();
  remove_if_due();
  remark();
}

std::string JobWatch::id() const {
  if (!job_.claimant().empty()) return job_.claimant();
  if (job_.status && !job_.status->id.empty()) return job_.status->id;
  const Sent* sent = submission_.sent_with(index_);
  return sent == nullptr ? "" : link_.cluster->id_of(*sent, index_, submission_.size);
}

std::string JobWatch::name() const {
  const std::string job = id();
  return job.empty() ? fmt::format("its {} job", link_.cluster->title())
                     : fmt::format("{} job {}", link_.cluster->title(), job);
}

bool JobWatch::bar() const { return claim_journal(submission_.folder.journal(index_), {}); }

void JobWatch::stop(TaskId task, Urgency urgency) {
  if (!job_.tasks.contains(task)) return;
  WatchedTask& watched = job_.tasks[task];
  if (urgency == Urgency::kRetract && (watched.is_open || watched.stop)) return;
  if (!std::exchange(watched.stop, urgency)) ++job_.stops;
  job_.is_unwanted = job_.has_only_stopped_tasks();

  const bool may_have_left_with_journal = submission_.travels() && job_.status;
  if (job_.is_unwanted && !may_have_left_with_journal && bar()) {
    job_.remove_at = os::now();
    end_tasks({});
    return remove_if_due();
  }
  if (!submission_.travels()) {
    submission_.folder.request_stop(index_, {task, urgency});
    read_records();
    if (!job_.tasks.contains(task)) return;
    // A job reads the requests after it has claimed its tasks, so this request is in time.
    if (!job_.claim && !job_.is_unwanted && !os::exists_by_now(submission_.folder.journal(index_)))
      return release(task, fate_after(urgency));
  }

  if (job_.is_unwanted) {
    const bool ends_by_itself =
        !submission_.travels() && job_.reads_requests() && urgency != Urgency::kAbandon;
    job_.remove_at = os::now() + (ends_by_itself ? watched.time_to_end + kStopPatience : 0s);
  }
  if (urgency == Urgency::kAbandon) end_task(task, {name()});
  remove_if_due();
}

void JobWatch::remove_if_due() {
  if (!job_.remove_at || os::now() < *job_.remove_at) return;
  job_.remove_at.reset();
  // A DAG would take the removal of one job for the failure of all.
  const bool is_in_dag = !submission_.sent.empty() &&
                         link_.cluster->id_of(submission_.sent.front(), index_, 1).empty();
  if (is_in_dag && job_.tasks.empty()) return;
  if (std::string job = id(); !job.empty()) link_.unwanted_jobs.push_back(std::move(job));
}

void JobWatch::remark() {
  if (index_ >= submission_.first_unsent || job_.tasks.empty()) return;
  const std::string job = id();
  std::string words = name();
  if (job_.status && !job_.status->words.empty()) {
    words += " " + job_.status->words;
  } else if (!job_.host().empty()) {
    words += " on " + job_.host();
  } else {
    words += job.empty() ? " waits for the jobs that it needs" : " is in the queue";
  }
  const bool is_new = std::exchange(job_.said, words) != words;
  for (auto& [task, watched] : job_.tasks) {
    if (!std::exchange(watched.is_told, true) || is_new)
      link_.news.remarks.push_back({task, job, words});
  }
}

void JobWatch::read_records() {
  auto records = read_journal(submission_.folder.journal(index_), job_.offset);
  if (!records) return;
  if (!submission_.travels()) feel_pulse();
  for (JobRecord& record : *records) take_record(std::move(record));
}

// Another host's clock is trusted only for the age of a pulse that is seen for the first time.
void JobWatch::feel_pulse() {
  const int64_t touched = os::modified_ns(submission_.folder.journal(index_));
  const int64_t before = std::exchange(job_.touched_ns, touched);
  if (touched == before) return;
  const Duration age = os::wall_clock().time_since_epoch() -
                       std::chrono::duration_cast<Duration>(std::chrono::nanoseconds(touched));
  job_.pulse_at = os::now() - (before == 0 ? std::max(age, Duration()) : Duration());
}

void JobWatch::take_record(JobRecord record) {
  if (auto* claim = std::get_if<Claim>(&record.what)) {
    job_.claim = std::move(*claim);
    if (job_.is_in(Phase::kWaiting) || job_.is_in(Phase::kHeld)) job_.status.reset();
    return;
  }
  job_.has_started_tasks |= std::holds_alternative<Start>(record.what);
  submission_.has_started_tasks |= job_.has_started_tasks;
  const auto found = job_.tasks.find(record.task);
  if (found == job_.tasks.end()) return;
  WatchedTask& watched = found->second;

  if (auto* start = std::get_if<Start>(&record.what)) {
    take_start(record.task, std::move(*start));
  } else if (auto* returned = std::get_if<Returned>(&record.what)) {
    if (watched.stop) return release(record.task, fate_after(*watched.stop));
    if (!job_.has_started_tasks) link_.comebacks.count_unstarted(record.task, false, *returned);
    release(record.task, std::move(*returned));
  } else if (auto* cut = std::get_if<Cut>(&record.what)) {
    if (!watched.is_within(cut->attempt.serial)) return;
    watched.cut = std::move(cut->attempt.outcome);
    link_.pace.hasten_query();
  } else if (auto* end = std::get_if<End>(&record.what)) {
    if (!watched.is_within(end->attempt.serial)) return;
    if (!end->attempt.stays) {
      link_.comebacks.count_interrupted(record.task, end->attempt.outcome);
      return release(record.task, std::move(end->attempt));
    }
    watched.is_open = false;
    watched.is_told = false;
    link_.events.push_back({record.task, std::move(end->attempt)});
  }
}

void JobWatch::take_start(TaskId task, Start start) {
  WatchedTask& watched = job_.tasks[task];
  const uint32_t serial = start.attempt.serial;
  if (serial <= watched.serial && !watched.is_within(serial)) return;
  // The retraction came too late, so the task runs.
  if (watched.stop == Urgency::kRetract && !submission_.travels()) {
    watched.stop.reset();
    job_.is_unwanted = false;
    job_.remove_at.reset();
  }
  watched = {.serial = serial,
             .is_open = true,
             .has_whole_time = start.has_whole_time,
             .time_to_end = watched.time_to_end,
             .stop = watched.stop};
  start.attempt.job = job_.claimant();
  start.attempt.host = job_.host();
  link_.events.push_back({task, std::move(start.attempt)});
}

void JobWatch::take_status(JobStatus status, Instant asked) {
  // What the user has asked for is left for the user to mend, but nobody expects a retry to hang.
  if (status.can_never_start && !link_.is_reader() &&
      std::ranges::any_of(submission_.folder.job_tasks(index_), &JobTask::is_resized)) {
    status.phase = Phase::kOver;
    status.ending = Ending::kGivenUp;
    status.needs_removal = true;
  }
  const Phase phase = status.phase;
  const bool is_outdated = phase != Phase::kOver && asked < job_.status_at;
  // The first cause that is given stands, unless the job turns out to live.
  const bool has_cause =
      job_.is_in(Phase::kOver) && (!job_.status->words.empty() || status.words.empty());
  if ((has_cause && phase == Phase::kOver) || is_outdated) return;
  if (status.needs_removal && !link_.is_reader()) link_.unwanted_jobs.push_back(status.id);
  if (phase == Phase::kOver && job_.needs_second_word()) link_.pace.hasten_query();
  job_.status_at = asked;
  if (phase != Phase::kOver) job_.absences = 0;
  job_.status = std::move(status);
  if (job_.tasks.empty() || phase == Phase::kOver) return;

  warn_if_amiss(*job_.status);
  // The job's removal may have fallen into an outage.
  if (job_.is_unwanted && !job_.remove_at) job_.remove_at = os::now() + kRemovalInterval;
  if (submission_.travels()) {
    if (phase == Phase::kRunning) presume_start();
    return;
  }
  if (phase == Phase::kRunning) return;
  for (auto& [task, watched] : job_.tasks) {
    if (!watched.is_running()) continue;
    watched.is_requeued = true;
    watched.is_told = false;
    link_.events.push_back({task, Queued{submission_.folder.batch()}});
  }
}

void JobWatch::warn_if_amiss(const JobStatus& status) {
  constexpr size_t kGist = 24;  // Paths and ids come later.
  if (!status.needs_attention && !status.is_unknown) return;
  if (!link_.warned_of.insert(status.words.substr(0, kGist)).second) return;
  link_.news.warnings.push_back(
      {fmt::format("{} {}", name(), status.words),
       status.is_unknown ? "it counts as alive while it is in the queue"
                         : "it waits until that is mended; 'muster cancel' removes it"});
}

// The job's journal will put the details right when it arrives.
void JobWatch::presume_start() {
  for (const JobTask& job_task : submission_.folder.job_tasks(index_)) {
    const auto found = job_.tasks.find(job_task.task());
    if (found == job_.tasks.end() || found->second.serial > job_task.progress.serial) continue;
    AttemptStarted start = job_task.order().start;
    start.at = os::wall_clock();
    start.job = id();
    start.host = job_.host();
    WatchedTask& watched = found->second;
    watched.serial = start.serial;
    watched.is_open = true;
    watched.is_told = false;
    link_.events.push_back({job_task.task(), std::move(start)});
  }
}

void JobWatch::conclude() {
  read_records();
  if (job_.tasks.empty()) return;
  if (!job_.claim && !link_.is_reader() && !bar()) {
    read_records();
    if (!job_.claim) return;  // The job has a journal, which this host cannot see yet.
  }
  if (job_.has_status_of_duplicate()) {
    job_.status.reset();
    return;
  }
  if (job_.shows_life(os::now(), pulse_of(submission_.is_on_network).patience)) return;
  if (job_.needs_second_word() && !link_.is_reader() && !submission_.travels()) return;
  const bool awaits_network = submission_.is_on_network && !submission_.travels() &&
                              !link_.is_reader() && !job_.is_unwanted &&
                              os::now() < job_.status_at + kNetworkLag;
  if (awaits_network && job_.owes_records()) return;

  JobStatus status = job_.status.value_or(JobStatus());
  if (job_.claim) {
    const bool may_hide_cause =
        status.ending == Ending::kExited || status.ending == Ending::kCancelled;
    if (may_hide_cause)
      status = link_.cluster->post_mortem(submission_.folder, job_.claim->alias).value_or(status);
    // In case the cluster starts the job again after all.
    if (!link_.is_reader())
      submission_.folder.request_stop(index_, {kEveryTask, Urgency::kRetract});
  }
  end_tasks(status);
}

void JobWatch::end_tasks(const JobStatus& status) {
  JobEnd end{name(), status, job_.has_started_tasks};
  if (!job_.has_started_tasks && !job_.is_unwanted) end.last_output = last_output(status);
  const bool was_submitted = submission_.sent_with(index_) != nullptr || !id().empty();
  while (!job_.tasks.empty()) {
    const auto& [task, watched] = *job_.tasks.begin();
    if (was_submitted || watched.is_open || watched.stop) {
      end_task(task, end);
    } else {
      release(task, Returned());
    }
  }
}

void JobWatch::end_task(TaskId task, const JobEnd& end) {
  const WatchedTask& watched = job_.tasks[task];
  if (watched.is_open) {
    Outcome outcome = outcome_of_open_attempt(watched, end, os::wall_clock());
    link_.comebacks.count_interrupted(task, outcome);
    return release(task, AttemptEnded{watched.serial, std::move(outcome)});
  }
  Returned returned = fate_of_unstarted_task(watched, end);
  // Behind a task that has started, it is that one's limits that count.
  if (!end.has_started_tasks && !watched.stop)
    link_.comebacks.count_unstarted(task, end.status.ending == Ending::kLost, returned);
  release(task, std::move(returned));
}

std::string JobWatch::last_output(const JobStatus& status) const {
  // The jobs share their output. If other jobs got going, the output says nothing of one that has
  // vanished.
  const bool is_of_others = !submission_.travels() && status.words.empty() && !job_.claim &&
                            submission_.has_started_tasks;
  if (is_of_others) return "";
  const std::string path = submission_.travels() ? submission_.folder.file_of_job(index_, "log")
                                                 : submission_.folder.output();
  const std::string text = os::read_file(path, 1 << 20).value_or("");
  return std::string(trim(split(trim(text), '\n').back()).substr(0, 200));
}

}  // namespace muster
