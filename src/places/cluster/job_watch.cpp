#include "places/cluster/job_watch.h"

#include <fcntl.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/filesystem.h"
#include "os/path.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using Phase = JobStatus::Phase;

constexpr Duration kStopPatience = 15s;  // For a job to see a request, beyond its tasks' own time.

// "7" of "7_3" and of "7.3".
std::string id_of_submission(const std::string& job) {
  return job.substr(0, job.find_first_of("_."));
}

}  // namespace

JobWatch::JobWatch(SubmissionFolder folder, Manifest manifest, size_t jobs, Cluster& cluster,
                   ClusterNews& news, bool is_reader)
    : folder_(std::move(folder)),
      manifest_(std::move(manifest)),
      cluster_(cluster),
      news_(news),
      is_reader_(is_reader),
      is_on_network_(os::is_on_network(folder_.path())),
      jobs_(jobs),
      sent_(folder_.sent()),
      first_unsent_(size()) {}

void JobWatch::take(int index, TaskId task, Holding holding) {
  jobs_[index].tasks[task] = std::move(holding);
  ++task_count_;
}

void JobWatch::note_sent(const Sent& sent) {
  folder_.note_sent(sent);
  sent_.push_back(sent);
  first_unsent_ = std::max(first_unsent_, sent.to);
  for (int index = sent.from; index < sent.to; ++index) {
    if (jobs_[index].is_unwanted && !id_of(index).empty())
      news_.unwanted_jobs.push_back(id_of(index));
    remark(index);
  }
  if (!has_tasks()) news_.unwanted_jobs.push_back(sent.id);
}

std::optional<std::string> JobWatch::sign_of(int from, int to) const {
  for (int index = from; index < to; ++index) {
    if (const std::string id = id_of(index); !id.empty()) return id_of_submission(id);
  }
  return std::nullopt;
}

void JobWatch::give_back_unsent(const Returned& returned) {
  for (int index = std::exchange(first_unsent_, size()); index < size(); ++index) {
    const WatchedJob& job = jobs_[index];
    if (job.tasks.empty() || !bar(index)) continue;
    while (!job.tasks.empty()) release(index, job.tasks.begin()->first, returned);
  }
}

void JobWatch::remark_on_unsent(const std::string& words) {
  for (int index = first_unsent_; index < size(); ++index) {
    if (std::exchange(jobs_[index].said, words) == words) continue;
    for (const auto& [task, holding] : jobs_[index].tasks)
      news_.remarks.push_back({task, "", words});
  }
}

void JobWatch::stop(int index, TaskId task, Urgency urgency) {
  WatchedJob& job = jobs_[index];
  if (!job.tasks.contains(task)) return;
  Holding& holding = job.tasks[task];
  if (urgency == Urgency::kRetract && (holding.is_open || holding.stop)) return;
  if (!std::exchange(holding.stop, urgency)) ++job.stops;
  job.is_unwanted = job.has_only_stopped_tasks();

  const bool may_have_left_with_journal = travels() && job.status;
  if (job.is_unwanted && !may_have_left_with_journal && bar(index)) {
    job.remove_at = os::now();
    end_tasks(index, {});
    return remove_if_due(index);
  }
  if (!travels()) {
    folder_.request_stop(index, {task, urgency});
    read_records(index);
    if (!job.tasks.contains(task)) return;
    // A job reads the requests after it has claimed its tasks, so this one is in time.
    if (!job.claim && !job.is_unwanted && !os::exists(folder_.journal(index)))
      return release(index, task, fate_after(urgency));
  }

  if (job.is_unwanted) {
    const bool ends_by_itself = !travels() && job.reads_requests() && urgency != Urgency::kAbandon;
    job.remove_at = os::now() + (ends_by_itself ? holding.time_to_end + kStopPatience : 0s);
  }
  if (urgency == Urgency::kAbandon) end_task(index, task, {name_of_job(index)});
  remove_if_due(index);
}

void JobWatch::part_with_strays() {
  const std::string home = os::join_path(jobs_folder(manifest_.run_dir), folder_.name());
  if (home == folder_.path()) return;
  const auto there = os::status_of(home);
  const auto here = os::status_of(folder_.path());
  if (there && here && there->inode == here->inode) return;  // Another way to the same folder.

  if (there) sent_.clear();
  for (int index = 0; index < size(); ++index) {
    std::vector<TaskId> tasks;
    for (const auto& [task, holding] : jobs_[index].tasks) tasks.push_back(task);
    for (const TaskId task : tasks) {
      if (there) {
        end_task(
            index, task,
            {"its job",
             {.words = "belongs to the run that this one is a copy of", .ending = Ending::kLost}});
      } else if (!is_reader_) {
        stop(index, task, Urgency::kRetract);
      }
    }
  }
}

void JobWatch::look() {
  // One listing is cheaper than asking for the journal of each job that still waits.
  std::vector<bool> has_journal(jobs_.size());
  for (const std::string& name : os::list_folder(folder_.path())) {
    const int64_t index = parse_integer(os::stem_of(name)).value_or(-1);
    if (index >= 0 && index < size()) has_journal[index] = true;
  }
  for (int index = 0; index < size(); ++index) {
    // Files that travel arrive one by one, and are complete only when the job is over.
    if (has_journal[index] && !travels() && !jobs_[index].tasks.empty()) read_records(index);
  }
  // Read last, so that it is never older than what the journals have just told.
  for (auto& [index, status] : cluster_.glance(folder_))
    take_status(index, std::move(status), os::now());
  for (int index = 0; index < size(); ++index) {
    if (jobs_[index].tasks.empty()) continue;
    if (jobs_[index].is_in(Phase::kOver)) conclude(index);
    remove_if_due(index);
    remark(index);
  }
}

Question JobWatch::question() const {
  Question question{folder_.name(), sent_};
  for (int index = 0; index < first_unsent_; ++index) {
    const WatchedJob& job = jobs_[index];
    if (!job.tasks.empty()) question.jobs[index] = {job.claimant(), job.offset};
  }
  return question;
}

void JobWatch::hear(const Question& question, const Report& report, Instant asked) {
  look();
  const auto found = report.statuses.find(question.name);
  const bool is_mentioned = found != report.statuses.end();
  const JobStatuses none;
  const JobStatuses& listed = is_mentioned ? found->second : none;
  if (!report.is_partial && !is_reader_) recover_ids(listed);

  for (const auto& [index, status] : listed) {
    const auto then = question.jobs.find(index);
    const int64_t size_then = then == question.jobs.end() ? 0 : then->second.journal_size;
    const bool has_written_since = index >= 0 && index < size() && jobs_[index].offset > size_then;
    if (status.phase == Phase::kOver || !has_written_since) take_status(index, status, asked);
  }
  const int absences_until_gone = report.is_partial && !is_reader_ ? 2 : 1;
  for (const auto& [index, then] : question.jobs) {
    WatchedJob& job = jobs_[index];
    const bool is_listed = report.is_partial ? is_mentioned : listed.contains(index);
    const bool is_new_claimant = job.claimant() != then.claimant;
    job.absences = is_listed || is_new_claimant ? 0 : job.absences + 1;
    if (job.absences >= absences_until_gone)
      take_status(index, {.phase = Phase::kOver, .id = id_of(index)}, asked);
  }
  look();
}

// A runner that was killed as it submitted has not noted them, and later jobs must wait for them.
void JobWatch::recover_ids(const JobStatuses& listed) {
  std::vector<Sent> found;
  for (const auto& [index, status] : listed) {
    if (index < 0 || index >= first_unsent_ || sent_with(index) != nullptr) continue;
    const std::string id = id_of_submission(status.id);
    if (found.empty() || found.back().id != id) found.push_back({.from = index, .id = id});
    found.back().to = index + 1;
  }
  for (const Sent& sent : found) note_sent(sent);
}

const Sent* JobWatch::sent_with(int index) const {
  const auto sent = std::ranges::find_if(
      sent_, [&](const Sent& range) { return index >= range.from && index < range.to; });
  return sent == sent_.end() ? nullptr : &*sent;
}

std::string JobWatch::id_of(int index) const {
  const WatchedJob& job = jobs_[index];
  if (!job.claimant().empty()) return job.claimant();
  if (job.status && !job.status->id.empty()) return job.status->id;
  const Sent* sent = sent_with(index);
  return sent == nullptr ? "" : cluster_.id_of(*sent, index, size());
}

std::string JobWatch::name_of_job(int index) const {
  const std::string id = id_of(index);
  return id.empty() ? fmt::format("its {} job", title_of(manifest_.place))
                    : fmt::format("{} job {}", title_of(manifest_.place), id);
}

bool JobWatch::bar(int index) const { return claim_journal(folder_.journal(index), {}); }

void JobWatch::remove_if_due(int index) {
  WatchedJob& job = jobs_[index];
  if (!job.remove_at || os::now() < *job.remove_at) return;
  job.remove_at.reset();
  // A DAG would take the removal of one job for the failure of all.
  const bool is_in_dag = !sent_.empty() && cluster_.id_of(sent_.front(), index, 1).empty();
  if (is_in_dag && job.tasks.empty()) return;
  if (std::string id = id_of(index); !id.empty()) news_.unwanted_jobs.push_back(std::move(id));
}

void JobWatch::remark(int index) {
  WatchedJob& job = jobs_[index];
  if (index >= first_unsent_ || job.tasks.empty()) return;
  const std::string id = id_of(index);
  std::string words = name_of_job(index);
  if (job.status && !job.status->words.empty()) {
    words += " " + job.status->words;
  } else if (!job.host().empty()) {
    words += " on " + job.host();
  } else {
    words += id.empty() ? " waits for the jobs that it needs" : " is in the queue";
  }
  const bool is_new = std::exchange(job.said, words) != words;
  for (auto& [task, holding] : job.tasks) {
    if (!std::exchange(holding.is_told, true) || is_new) news_.remarks.push_back({task, id, words});
  }
}

void JobWatch::release(int index, TaskId task, decltype(Event::what) what) {
  news_.events.push_back({task, std::move(what)});
  jobs_[index].tasks.erase(task);
  if (--task_count_ > 0 || is_reader_) return;

  os::try_open(folder_.file("over"), O_WRONLY | O_CREAT);
  const auto may_still_wait = [](const WatchedJob& job) {
    return job.stops > 0 && !job.has_started_tasks;
  };
  if (std::ranges::none_of(jobs_, may_still_wait)) return;
  // Removing them as a whole also reaches jobs that have no id yet.
  for (const Sent& sent : sent_) news_.unwanted_jobs.push_back(sent.id);
}

}  // namespace muster
