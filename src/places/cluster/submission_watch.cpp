#include "places/cluster/submission_watch.h"

#include <fcntl.h>

#include <algorithm>

#include "base/strings.h"
#include "os/filesystem.h"
#include "os/folder_entries.h"
#include "os/path.h"

namespace muster {
namespace {

// "7" of "7_3" and of "7.3".
std::string id_of_submission(const std::string& job) {
  return job.substr(0, job.find_first_of("_."));
}

}  // namespace

SubmissionWatch::SubmissionWatch(ClusterLink& link, const SubmissionFolder& folder,
                                 Manifest manifest, size_t jobs)
    : shared_{.link = link,
              .folder = folder,
              .manifest = std::move(manifest),
              .size = static_cast<int>(jobs),
              .is_on_network = os::is_on_network(folder.path()),
              .sent = folder.sent(),
              .first_unsent = static_cast<int>(jobs)} {
  jobs_.reserve(jobs);
  for (int index = 0; index < shared_.size; ++index) jobs_.emplace_back(shared_, index);
}

void SubmissionWatch::take(int job, TaskId task, WatchedTask watched) {
  jobs_[job].take(task, std::move(watched));
  is_open_ = true;
}

void SubmissionWatch::stop(int job, TaskId task, Urgency urgency) {
  jobs_[job].stop(task, urgency);
  close_if_empty();
}

void SubmissionWatch::note_sent(const Sent& sent) {
  shared_.folder.note_sent(sent);
  shared_.sent.push_back(sent);
  shared_.first_unsent = std::max(shared_.first_unsent, sent.to);
  for (int index = sent.from; index < sent.to; ++index) jobs_[index].note_sent();
  if (!has_tasks()) shared_.link.unwanted_jobs.push_back(sent.id);
}

std::optional<std::string> SubmissionWatch::sign_of(int from, int to) const {
  for (int index = from; index < to; ++index) {
    if (const std::string id = jobs_[index].id(); !id.empty()) return id_of_submission(id);
  }
  return std::nullopt;
}

void SubmissionWatch::give_back_unsent(const Returned& returned) {
  for (int index = std::exchange(shared_.first_unsent, shared_.size); has_job(index); ++index)
    jobs_[index].give_back_unsent(returned);
  close_if_empty();
}

void SubmissionWatch::remark_on_unsent(const std::string& words) {
  for (int index = shared_.first_unsent; has_job(index); ++index)
    jobs_[index].remark_on_unsent(words);
}

void SubmissionWatch::give_back_if_moved() {
  const SubmissionFolder& folder = shared_.folder;
  const std::string home = os::join_path(jobs_folder(shared_.manifest.run_dir), folder.name());
  if (home == folder.path()) return;
  const auto there = os::status_of(home);
  const auto here = os::status_of(folder.path());
  if (there && here && there->inode == here->inode) return;  // Another way to the same folder.
  if (there) shared_.sent.clear();
  for (JobWatch& job : jobs_) job.give_back_after_move(there.has_value());
  close_if_empty();
}

void SubmissionWatch::look() {
  // One listing is cheaper than asking for the journal of each job that still waits.
  std::vector<bool> has_journal(jobs_.size());
  for (const std::string& name : os::list_folder(shared_.folder.path())) {
    const int64_t index = parse_integer(os::stem_of(name)).value_or(-1);
    if (has_job(index)) has_journal[index] = true;
  }
  // Files that travel arrive one by one, and are complete only when the job is over.
  for (int index = 0; has_job(index) && !shared_.travels(); ++index) {
    if (has_journal[index] && jobs_[index].has_tasks()) jobs_[index].read_records();
  }
  // The statuses are read last, so that they are never older than what the journals have just told.
  for (auto& [index, status] : shared_.link.cluster->glance(shared_.folder)) {
    if (has_job(index)) jobs_[index].take_status(std::move(status), os::now());
  }
  for (JobWatch& job : jobs_) job.advance();
  close_if_empty();
}

bool SubmissionWatch::misses_jobs() const {
  return std::ranges::any_of(
      jobs_, [](const JobWatch& job) { return job.has_tasks() && job.known().absences > 0; });
}

Question SubmissionWatch::question() const {
  Question question{shared_.folder.name(), shared_.sent, {}, shared_.folder.path()};
  for (int index = 0; index < shared_.first_unsent; ++index) {
    const WatchedJob& job = jobs_[index].known();
    if (!job.tasks.empty()) question.jobs[index] = {job.claimant(), job.offset, job.pulse_at};
  }
  return question;
}

void SubmissionWatch::hear(const Question& question, const Report& report, Instant asked) {
  look();
  const bool is_reader = shared_.link.is_reader();
  const auto found = report.statuses.find(question.name);
  const bool is_mentioned = found != report.statuses.end();
  const JobStatuses none;
  const JobStatuses& listed = is_mentioned ? found->second : none;
  if (!report.is_partial && !is_reader) recover_ids(listed);

  for (const auto& [index, status] : listed) {
    if (!has_job(index)) continue;
    const auto then = question.jobs.find(index);
    const int64_t size_then = then == question.jobs.end() ? 0 : then->second.journal_size;
    const bool has_written_since = jobs_[index].known().offset > size_then;
    if (status.phase == JobStatus::Phase::kOver || !has_written_since)
      jobs_[index].take_status(status, asked);
  }
  for (const auto& [index, then] : question.jobs) {
    const bool is_listed = report.is_partial ? is_mentioned : listed.contains(index);
    const bool is_new_claimant = jobs_[index].known().claimant() != then.claimant;
    jobs_[index].note_listing(!is_listed && !is_new_claimant, asked);
  }
  look();
}

// A runner that was killed as it submitted has not noted the ids, and later jobs must wait for
// them.
void SubmissionWatch::recover_ids(const JobStatuses& listed) {
  std::vector<Sent> found;
  for (const auto& [index, status] : listed) {
    if (index < 0 || index >= shared_.first_unsent || shared_.sent_with(index) != nullptr) continue;
    const std::string id = id_of_submission(status.id);
    if (found.empty() || found.back().id != id) found.push_back({.from = index, .id = id});
    found.back().to = index + 1;
  }
  for (const Sent& sent : found) note_sent(sent);
}

void SubmissionWatch::close_if_empty() {
  if (has_tasks() || !std::exchange(is_open_, false) || shared_.link.is_reader()) return;
  os::try_open(shared_.folder.file("over"), O_WRONLY | O_CREAT);
  const auto may_still_wait = [](const JobWatch& job) {
    return job.known().stops > 0 && !job.known().has_started_tasks;
  };
  if (std::ranges::none_of(jobs_, may_still_wait)) return;
  // Removing the submission as a whole also reaches jobs that have no id yet.
  for (const Sent& sent : shared_.sent) shared_.link.unwanted_jobs.push_back(sent.id);
}

}  // namespace muster
