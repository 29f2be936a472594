// The part of JobWatch that turns a job's records, and the cluster's word on it, into events.

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/events.h"
#include "os/file.h"
#include "places/cluster/job_watch.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using namespace job_record;
using Phase = JobStatus::Phase;

constexpr Duration kNetworkLag = 90s;  // NFS clients keep what they know of a file for a minute.
constexpr Duration kRemovalInterval = 10s;

}  // namespace

void JobWatch::read_records(int index) {
  auto records = read_journal(folder_.journal(index), jobs_[index].offset);
  if (!records) return;
  for (JobRecord& record : *records) take_record(index, std::move(record));
}

void JobWatch::take_record(int index, JobRecord record) {
  WatchedJob& job = jobs_[index];
  if (auto* claim = std::get_if<Claim>(&record.what)) {
    job.claim = std::move(*claim);
    if (job.is_in(Phase::kWaiting) || job.is_in(Phase::kHeld)) job.status.reset();
    return;
  }
  job.has_started_tasks |= std::holds_alternative<Start>(record.what);
  const auto found = job.tasks.find(record.task);
  if (found == job.tasks.end()) return;
  Holding& holding = found->second;

  if (auto* start = std::get_if<Start>(&record.what)) {
    take_start(job, record.task, std::move(*start));
  } else if (auto* returned = std::get_if<Returned>(&record.what)) {
    release(index, record.task, holding.stop ? fate_after(*holding.stop) : std::move(*returned));
  } else if (auto* cut = std::get_if<Cut>(&record.what)) {
    if (!holding.is_within(cut->attempt.serial)) return;
    holding.cut = std::move(cut->attempt.outcome);
    news_.wants_query = true;
  } else if (auto* end = std::get_if<End>(&record.what)) {
    if (!holding.is_within(end->attempt.serial)) return;
    if (!end->attempt.stays) return release(index, record.task, std::move(end->attempt));
    holding.is_open = false;
    holding.is_told = false;
    news_.events.push_back({record.task, std::move(end->attempt)});
  }
}

void JobWatch::take_start(WatchedJob& job, TaskId task, Start start) {
  Holding& holding = job.tasks[task];
  const uint32_t serial = start.attempt.serial;
  if (serial <= holding.serial && !holding.is_within(serial)) return;
  if (holding.stop == Urgency::kRetract && !travels()) {  // It came too late, so the task runs.
    holding.stop.reset();
    job.is_unwanted = false;
    job.remove_at.reset();
  }
  holding = {.serial = serial,
             .is_open = true,
             .has_whole_time = start.has_whole_time,
             .time_to_end = holding.time_to_end,
             .stop = holding.stop};
  start.attempt.job = job.claimant();
  start.attempt.host = job.host();
  news_.events.push_back({task, std::move(start.attempt)});
}

void JobWatch::take_status(int index, JobStatus status, Instant asked) {
  if (index < 0 || index >= size()) return;
  WatchedJob& job = jobs_[index];
  const Phase phase = status.phase;
  const bool is_outdated = phase != Phase::kOver && asked < job.status_at;
  if (job.is_in(Phase::kOver) || is_outdated) return;
  if (status.needs_removal && !is_reader_) news_.unwanted_jobs.push_back(status.id);
  job.status_at = asked;
  job.absences = 0;
  job.status = std::move(status);
  if (job.tasks.empty() || phase == Phase::kOver) return;

  warn_if_amiss(index, *job.status);
  // Its removal may have fallen into an outage.
  if (job.is_unwanted && !job.remove_at) job.remove_at = os::now() + kRemovalInterval;
  if (travels()) {
    if (phase == Phase::kRunning) presume_start(index);
    return;
  }
  if (phase == Phase::kRunning) return;
  for (auto& [task, holding] : job.tasks) {
    if (!holding.is_running()) continue;
    holding.is_requeued = true;
    holding.is_told = false;
    news_.events.push_back({task, Queued{folder_.batch()}});
  }
}

void JobWatch::warn_if_amiss(int index, const JobStatus& status) {
  constexpr size_t kGist = 24;  // Paths and ids come later.
  if (!status.needs_attention && !status.is_unknown) return;
  if (!news_.warned_of.insert(status.words.substr(0, kGist)).second) return;
  news_.warnings.push_back({fmt::format("{} {}", name_of_job(index), status.words),
                            status.is_unknown
                                ? "it counts as alive while it is in the queue"
                                : "it waits until that is mended; 'muster cancel' removes it"});
}

// Its journal will put the details right when that arrives.
void JobWatch::presume_start(int index) {
  WatchedJob& job = jobs_[index];
  for (const JobTask& ticket : folder_.tickets(index)) {
    const auto found = job.tasks.find(ticket.task());
    if (found == job.tasks.end() || found->second.serial > ticket.progress.serial) continue;
    AttemptStarted start = ticket.order().start;
    start.at = os::wall_clock();
    start.job = id_of(index);
    start.host = job.host();
    Holding& holding = found->second;
    holding.serial = start.serial;
    holding.is_open = true;
    holding.is_told = false;
    news_.events.push_back({ticket.task(), std::move(start)});
  }
}

void JobWatch::conclude(int index) {
  WatchedJob& job = jobs_[index];
  read_records(index);
  if (job.tasks.empty()) return;
  if (!job.claim && !is_reader_ && !bar(index)) {
    read_records(index);
    if (!job.claim) return;  // It has a journal, which this host cannot see yet.
  }
  if (job.has_status_of_duplicate()) {
    job.status.reset();
    return;
  }
  const bool awaits_network = is_on_network_ && !travels() && !is_reader_ && !job.is_unwanted &&
                              os::now() < job.status_at + kNetworkLag;
  if (awaits_network && job.owes_records()) return;

  JobStatus status = job.status.value_or(JobStatus());
  if (job.claim) {
    const bool may_hide_cause =
        status.ending == Ending::kExited || status.ending == Ending::kCancelled;
    if (may_hide_cause) status = cluster_.post_mortem(folder_, job.claim->alias).value_or(status);
    // In case the cluster starts it again after all.
    if (!is_reader_) folder_.request_stop(index, {kEveryTask, Urgency::kRetract});
  }
  end_tasks(index, status);
}

void JobWatch::end_tasks(int index, const JobStatus& status) {
  const WatchedJob& job = jobs_[index];
  JobEnd end{name_of_job(index), status, job.has_started_tasks};
  if (!job.has_started_tasks && !job.is_unwanted) end.last_output = last_output_of(index, status);
  const bool was_submitted = sent_with(index) != nullptr || !id_of(index).empty();
  while (!job.tasks.empty()) {
    const auto& [task, holding] = *job.tasks.begin();
    if (was_submitted || holding.is_open || holding.stop) {
      end_task(index, task, end);
    } else {
      release(index, task, Returned());
    }
  }
}

void JobWatch::end_task(int index, TaskId task, const JobEnd& end) {
  const Holding& holding = jobs_[index].tasks[task];
  if (!holding.is_open) return release(index, task, fate_of_unstarted_task(holding, end));
  release(index, task,
          AttemptEnded{holding.serial, outcome_of_open_attempt(holding, end, os::wall_clock())});
}

std::string JobWatch::last_output_of(int index, const JobStatus& status) const {
  // The jobs share their output. If others got going, it says nothing of one that has vanished.
  const bool is_of_others = !travels() && status.words.empty() && !jobs_[index].claim &&
                            std::ranges::any_of(jobs_, &WatchedJob::has_started_tasks);
  if (is_of_others) return "";
  const std::string path = travels() ? folder_.file_of_job(index, "log") : folder_.output();
  const std::string text = os::read_file(path, 1 << 20).value_or("");
  return std::string(trim(split(trim(text), '\n').back()).substr(0, 200));
}

}  // namespace muster
