#include "exec/cluster/job_watch.h"

#include <fcntl.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/path.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using Phase = JobStatus::Phase;

constexpr Duration kStopPatience = 15s;  // For a job to see a request, beyond its tasks' own time.

std::string last_line_of(const std::string& path) {
  const std::string text = os::read_file(path, 1 << 20).value_or("");
  return std::string(trim(split(trim(text), '\n').back()).substr(0, 200));
}

}  // namespace

Returned fate_after(Urgency stop) {
  if (stop == Urgency::kRetract) return {};
  if (stop == Urgency::kEarlyStop) return {State::kStopped, "stopped early by its 'stop' rule"};
  return {State::kCancelled, "cancelled before it started"};
}

JobWatch::JobWatch(SubmissionFolder folder, const SubmissionFolder::Contents& contents,
                   Cluster& cluster, ClusterNews& news, bool is_reader)
    : folder_(std::move(folder)),
      manifest_(contents.manifest),
      cluster_(cluster),
      news_(news),
      is_reader_(is_reader),
      jobs_(contents.tasks.size()),
      sent_(folder_.sent()) {}

void JobWatch::take(int job, TaskId task, uint32_t serial, bool is_open, Duration time_to_end) {
  jobs_[job].tasks[task] = {.serial = serial, .is_open = is_open, .time_to_end = time_to_end};
  ++task_count_;
}

void JobWatch::note_sent(const Sent& sent) {
  folder_.note_sent(sent);
  sent_.push_back(sent);
  first_unsent_ = sent.to;
  for (int index = sent.from; index < sent.to; ++index) {
    if (jobs_[index].tasks.empty() && jobs_[index].stops > 0)
      news_.unwanted_jobs.push_back(id_of(index));
    remark(index);
  }
}

std::optional<std::string> JobWatch::sign_of(int from, int to) const {
  for (int index = from; index < to; ++index) {
    if (const std::string id = id_of(index); !id.empty())
      return id.substr(0, id.find_first_of("_."));
  }
  return std::nullopt;
}

void JobWatch::give_back_unsent(const Returned& returned) {
  for (int index = first_unsent_; index < std::ssize(jobs_); ++index) {
    Job& job = jobs_[index];
    if (job.tasks.empty() || !claim_journal(folder_.journal(index), {})) continue;
    while (!job.tasks.empty()) release(job, job.tasks.begin()->first, returned);
  }
  first_unsent_ = INT32_MAX;
}

void JobWatch::remark_on_unsent(const std::string& words) {
  for (int index = first_unsent_; index < std::ssize(jobs_); ++index) {
    if (std::exchange(jobs_[index].said, words) == words) continue;
    for (const auto& [task, holding] : jobs_[index].tasks)
      news_.remarks.push_back({task, "", words});
  }
}

void JobWatch::stop(int index, TaskId task, Urgency urgency) {
  Job& job = jobs_[index];
  if (!job.tasks.contains(task)) return;
  const bool is_last = (job.stops += job.tasks[task].stop ? 0 : 1) >= job.tasks.size() &&
                       std::ranges::all_of(job.tasks, [&](const auto& entry) {
                         return entry.first == task || entry.second.stop;
                       });
  job.tasks[task].stop = urgency;
  const bool travels = manifest_.travels_from.has_value();
  const bool is_barred =
      is_last && !(travels && job.status) && claim_journal(folder_.journal(index), {});
  if (!is_barred && !travels) {
    folder_.request_stop(index, {task, urgency});
    read_records(index);
    if (!job.tasks.contains(task)) return;
  }
  const Holding& holding = job.tasks[task];
  const bool is_running = holding.is_open && !holding.is_requeued;
  if (is_last) {
    const bool can_hear = !is_barred && !travels && job.claim && !holding.is_requeued &&
                          (!job.status || job.status->phase == Phase::kRunning || is_running);
    job.remove_at = os::now() + (can_hear ? holding.time_to_end + kStopPatience : 0s);
    news_.wants_query = true;
  }
  // A job reads the requests after it has claimed its tasks.
  if (is_barred || (!job.claim && !travels && !os::exists(folder_.journal(index)))) {
    release(job, task, fate_after(urgency));
  } else if (urgency == Urgency::kAbandon) {
    job.remove_at = is_last ? std::optional(os::now()) : std::nullopt;
    end_attempt(index, task,
                {.words = "abandoned without word from its job", .ending = Ending::kCancelled});
  }
  while (is_barred && !job.tasks.empty()) {
    release(job, job.tasks.begin()->first,
            fate_after(job.tasks.begin()->second.stop.value_or(urgency)));
  }
  remove_if_due(index);
}

void JobWatch::look() {
  // One listing is cheaper than asking for the journal of each job that still waits.
  std::vector<bool> has_journal(jobs_.size());
  for (const std::string& name : os::list_folder(folder_.path())) {
    const int64_t index = parse_integer(os::stem_of(name)).value_or(-1);
    if (index >= 0 && index < std::ssize(jobs_)) has_journal[index] = true;
  }
  for (int index = 0; index < std::ssize(jobs_); ++index) {
    const Job& job = jobs_[index];
    // Files that travel arrive one by one, and are complete only when the job is over.
    if (has_journal[index] && !manifest_.travels_from && !job.tasks.empty()) read_records(index);
  }
  // Read last, so that it is never older than what the journals have just told.
  for (auto& [index, status] : cluster_.glance(folder_))
    take_status(index, std::move(status), os::now());
  for (int index = 0; index < std::ssize(jobs_); ++index) {
    const Job& job = jobs_[index];
    if (job.tasks.empty()) continue;
    if (job.status && job.status->phase == Phase::kOver) conclude(index);
    remove_if_due(index);
    remark(index);
  }
}

Question JobWatch::question() const {
  Question question{folder_.name(), sent_};
  for (int index = 0; index < std::ssize(jobs_) && index < first_unsent_; ++index) {
    if (!jobs_[index].tasks.empty()) question.jobs.push_back(index);
  }
  return question;
}

void JobWatch::hear(const Question& question, const Report& report, Instant asked) {
  look();
  const auto listed = report.statuses.find(question.name);
  if (listed != report.statuses.end()) {
    for (const auto& [index, status] : listed->second) take_status(index, status, asked);
  }
  for (const int index : question.jobs) {
    Job& job = jobs_[index];
    const bool is_listed =
        listed != report.statuses.end() && (report.is_partial || listed->second.contains(index));
    job.absences = is_listed ? 0 : job.absences + 1;
    if (job.absences >= (report.is_partial && !is_reader_ ? 2 : 1)) {
      take_status(index, {.phase = Phase::kOver, .id = id_of(index)}, asked);
    }
  }
  look();
}

std::string JobWatch::id_of(int index) const {
  const Job& job = jobs_[index];
  if (job.claim && !job.claim->job.empty()) return job.claim->job;
  if (job.status && !job.status->id.empty()) return job.status->id;
  for (const Sent& sent : sent_) {
    if (index >= sent.from && index < sent.to)
      return cluster_.id_of(sent, index, static_cast<int>(jobs_.size()));
  }
  return "";
}

std::string JobWatch::name_of_job(int index) const {
  const std::string id = id_of(index);
  return id.empty() ? fmt::format("its {} job", title_of(place()))
                    : fmt::format("{} job {}", title_of(place()), id);
}

void JobWatch::read_records(int index) {
  Job& job = jobs_[index];
  for (JobRecord& record :
       read_journal(folder_.journal(index), job.offset).value_or(std::vector<JobRecord>())) {
    take_record(job, std::move(record));
  }
}

void JobWatch::take_record(Job& job, JobRecord record) {
  using namespace job_record;
  if (auto* claim = std::get_if<Claim>(&record.what)) {
    job.claim = std::move(*claim);
    job.last_news = os::now();
    if (job.status && job.status->phase == Phase::kWaiting) job.status.reset();
    return;
  }
  job.has_started_tasks |= std::holds_alternative<Start>(record.what);
  const auto found = job.tasks.find(record.task);
  if (found == job.tasks.end()) return;
  Holding& holding = found->second;

  if (auto* start = std::get_if<Start>(&record.what)) {
    const uint32_t serial = start->attempt.serial;
    if (serial < holding.serial || (serial == holding.serial && !holding.is_open)) return;
    holding = {serial,       true,        start->has_whole_time, false, holding.time_to_end,
               std::nullopt, holding.stop};
    start->attempt.job = job.claim.value_or(Claim()).job;
    start->attempt.host = job.claim.value_or(Claim()).host;
    news_.events.push_back({record.task, std::move(start->attempt)});
  } else if (auto* end = std::get_if<End>(&record.what)) {
    if (end->attempt.serial != holding.serial || !holding.is_open) return;
    holding.is_open = false;
    if (!end->attempt.stays) return release(job, record.task, std::move(end->attempt));
    holding.is_told = false;
    news_.events.push_back({record.task, std::move(end->attempt)});
  } else if (auto* cut = std::get_if<Cut>(&record.what)) {
    if (cut->attempt.serial != holding.serial || !holding.is_open) return;
    holding.cut = std::move(cut->attempt.outcome);
    news_.wants_query = true;
  } else if (auto* returned = std::get_if<Returned>(&record.what)) {
    release(job, record.task, holding.stop ? fate_after(*holding.stop) : std::move(*returned));
  }
}

void JobWatch::take_status(int index, JobStatus status, Instant asked) {
  if (index < 0 || index >= std::ssize(jobs_)) return;
  Job& job = jobs_[index];
  if (job.status && job.status->phase == Phase::kOver) return;
  if (status.phase != Phase::kOver && asked < job.last_news && !is_reader_) return;  // Outdated.
  job.last_news = asked;
  job.absences = 0;
  if (status.needs_removal && !is_reader_) news_.unwanted_jobs.push_back(status.id);
  job.status = std::move(status);
  const Phase phase = job.status->phase;
  if (job.tasks.empty()) return;

  if (job.status->needs_attention && warned_of_.insert(job.status->words.substr(0, 24)).second) {
    news_.warnings.push_back({fmt::format("{} {}", name_of_job(index), job.status->words),
                              "it waits until that is mended; 'muster cancel' removes it"});
  }
  if (manifest_.travels_from) {
    if (phase == Phase::kRunning) presume_start(index);
  } else if (phase == Phase::kWaiting || phase == Phase::kHeld) {
    for (auto& [task, holding] : job.tasks) {
      if (!holding.is_open || std::exchange(holding.is_requeued, true)) continue;
      holding.is_told = false;
      news_.events.push_back({task, Queued{folder_.name().substr(0, folder_.name().rfind('-'))}});
    }
  }
}

// Its journal will put the details right when that arrives.
void JobWatch::presume_start(int index) {
  Job& job = jobs_[index];
  for (const Ticket& ticket : folder_.tickets(index)) {
    const auto holding = job.tasks.find(ticket.task());
    if (holding == job.tasks.end() || holding->second.serial > ticket.progress.serial) continue;
    AttemptStarted start = ticket.order().start;
    start.at = os::wall_clock();
    start.job = id_of(index);
    start.host = job.status.value_or(JobStatus()).host;
    holding->second.serial = start.serial;
    holding->second.is_open = true;
    holding->second.is_told = false;
    news_.events.push_back({ticket.task(), std::move(start)});
  }
}

void JobWatch::conclude(int index) {
  Job& job = jobs_[index];
  read_records(index);
  if (!job.claim && !is_reader_ && !job.tasks.empty() &&
      !claim_journal(folder_.journal(index), {})) {
    read_records(index);
    if (!job.claim) return;  // It has a journal, which this host cannot see yet.
  }
  JobStatus status = job.status.value_or(JobStatus());
  if (job.claim && !status.id.empty() && !job.claim->job.empty() && status.id != job.claim->job &&
      job.absences == 0) {
    job.status.reset();  // That was a second job for the same tasks.
    return;
  }
  if (job.claim && !job.tasks.empty() &&
      (status.ending == Ending::kExited || status.ending == Ending::kCancelled)) {
    status = cluster_.post_mortem(folder_, job.claim->alias).value_or(status);
  }
  // In case the cluster starts it again after all.
  if (job.claim && !job.tasks.empty() && !is_reader_)
    folder_.request_stop(index, {kEveryTask, Urgency::kRetract});
  while (!job.tasks.empty()) end_attempt(index, job.tasks.begin()->first, status);
}

void JobWatch::end_attempt(int index, TaskId task, const JobStatus& status) {
  Job& job = jobs_[index];
  const Holding& holding = job.tasks[task];
  if (!holding.is_open) return release(job, task, fate_of_unstarted(index, holding, status));

  Outcome outcome = holding.cut.value_or(Outcome{.at = os::wall_clock()});
  const bool has_saved = outcome.ending == Ending::kSaved;
  const std::string words =
      status.words.empty() ? "has left the queue without a record of the task's end" : status.words;
  outcome.ending = status.ending == Ending::kExited ? Ending::kLost : status.ending;
  outcome.reason = fmt::format("{} {}", name_of_job(index), words);
  if (holding.stop) {
    outcome.ending = Ending::kCancelled;
    outcome.reason = "cancelled while it ran";
  } else if (has_saved && outcome.ending != Ending::kCancelled) {
    outcome.ending = Ending::kSaved;
    outcome.reason += ", and it has saved";
  } else if (outcome.ending == Ending::kTimedOut && !holding.has_whole_time) {
    outcome.ending = Ending::kPreempted;  // Others in its bundle have used the time.
  } else if (outcome.ending == Ending::kTimedOut) {
    outcome.reason = "timed out: " + outcome.reason;
  } else if (outcome.ending == Ending::kLost) {
    outcome.reason = "lost: " + outcome.reason;
  }
  release(job, task, AttemptEnded{holding.serial, std::move(outcome)});
}

Returned JobWatch::fate_of_unstarted(int index, const Holding& holding,
                                     const JobStatus& status) const {
  const Job& job = jobs_[index];
  if (holding.stop) return fate_after(*holding.stop);
  if (id_of(index).empty() && sent_.empty()) return {};  // It never reached the cluster.
  const std::string name = name_of_job(index);
  const std::string output =
      last_line_of(manifest_.travels_from ? folder_.file_of_job(index, "log") : folder_.output());
  const bool has_vanished = status.ending == Ending::kExited && status.words.empty();
  if (status.ending == Ending::kCancelled)
    return {State::kCancelled, fmt::format("{} {}", name, status.words)};
  if (job.has_started_tasks || status.ending == Ending::kLost ||
      status.ending == Ending::kPreempted) {
    return {State::kPending, fmt::format("given back by {}", name)};
  }
  if (has_vanished && !job.claim && id_of(index).empty() && index >= sent_.back().to) return {};
  if (has_vanished && output.empty())
    return {State::kCancelled, fmt::format("{} was removed from the queue", name)};
  return {State::kFailed,
          fmt::format("{} {} before the task could start{}{}", name,
                      has_vanished ? "ended" : status.words, output.empty() ? "" : ": ", output)};
}

void JobWatch::release(Job& job, TaskId task, decltype(Event::what) what) {
  news_.events.push_back({task, std::move(what)});
  job.tasks.erase(task);
  if (--task_count_ > 0 || is_reader_) return;
  os::try_open(folder_.file("over"), O_WRONLY | O_CREAT);
  // This also reaches jobs that have no id yet.
  if (std::ranges::none_of(
          jobs_, [](const Job& other) { return other.stops > 0 && !other.has_started_tasks; }))
    return;
  for (const Sent& sent : sent_) news_.unwanted_jobs.push_back(sent.id);
}

void JobWatch::remove_if_due(int index) {
  Job& job = jobs_[index];
  if (!job.remove_at || os::now() < *job.remove_at) return;
  job.remove_at.reset();
  // A DAG would take the removal of one job for the failure of all.
  const bool is_in_dag = !sent_.empty() && cluster_.id_of(sent_.front(), index, 1).empty();
  if (std::string id = id_of(index); !id.empty() && (!is_in_dag || !job.tasks.empty()))
    news_.unwanted_jobs.push_back(std::move(id));
}

void JobWatch::remark(int index) {
  Job& job = jobs_[index];
  if (index >= first_unsent_ || job.tasks.empty()) return;
  std::string words = name_of_job(index);
  if (job.status && job.status->phase != Phase::kRunning && !job.status->words.empty()) {
    words += " " + job.status->words;
  } else if (const std::string host =
                 job.claim ? job.claim->host : job.status.value_or(JobStatus()).host;
             !host.empty()) {
    words += " on " + host;
  } else {
    words += id_of(index).empty() ? " waits for the jobs that it needs" : " is in the queue";
  }
  const bool is_new = std::exchange(job.said, words) != words;
  for (auto& [task, holding] : job.tasks) {
    if (!std::exchange(holding.is_told, true) || is_new)
      news_.remarks.push_back({task, id_of(index), words});
  }
}

}  // namespace muster
