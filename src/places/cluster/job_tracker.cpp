#include "places/cluster/job_tracker.h"

#include <algorithm>

#include <fmt/core.h>

namespace muster {
namespace {

constexpr Duration kTimeToEnd = std::chrono::seconds(5);  // Of a task whose order is not at hand.
constexpr Duration kQuietLookInterval = std::chrono::seconds(1);

}  // namespace

void JobTracker::add(const Submission& submission) {
  SubmissionWatch& fresh =
      watch(SubmissionFolder::create(submission), submission, submission.jobs.size());
  fresh.expect_sending();
  for (int job = 0; job < std::ssize(submission.jobs); ++job) {
    for (const JobTask& job_task : submission.jobs[job]) {
      const Order& order = job_task.order();
      locations_[order.task] = {{submission.name, job}};
      fresh.take(job, order.task,
                 {.serial = job_task.progress.serial,
                  .time_to_end = order.grace + order.saves.value_or(SaveProtocol()).grace});
    }
  }
}

std::optional<JobPlace> JobTracker::adopt(const TaskRecord& task) {
  load_batch(task.batch);
  const auto found = in_batches_.find({task.batch, task.id});
  if (found == in_batches_.end()) {
    link_.events.push_back({task.id, Returned()});
    return std::nullopt;
  }
  const JobPlace& place = (locations_[task.id] = found->second).place;
  watch_of(place.submission)
      .take(place.job, task.id,
            {.serial = task.progress.serial,
             .is_open = task.start && !task.outcome,
             .time_to_end = kTimeToEnd});
  return place;
}

void JobTracker::load_batch(const std::string& batch) {
  if (watches_.contains(batch + "-1")) return;
  for (int number = 1;; ++number) {
    const SubmissionFolder folder(
        fmt::format("{}/{}-{}", jobs_folder(link_.context.run_dir), batch, number));
    auto contents = folder.read();
    if (!contents) return;
    for (int job = 0; job < std::ssize(contents->tasks); ++job) {
      for (const TaskId task : contents->tasks[job])
        in_batches_[{batch, task}] = {{folder.name(), job}, contents->terms[task]};
    }
    watch(folder, contents->manifest, contents->tasks.size());
  }
}

SubmissionWatch& JobTracker::watch(const SubmissionFolder& folder, const Manifest& manifest,
                                   size_t jobs) {
  if (!link_.is_reader()) {
    if (!folder_watch_) folder_watch_.emplace();
    watched_folders_[folder.name()] = folder_watch_->add(folder.path());
  }
  return watches_.try_emplace(folder.name(), link_, folder, manifest, jobs).first->second;
}

std::string JobTracker::terms_of(TaskId adopted) const {
  const auto found = locations_.find(adopted);
  return found == locations_.end() ? "" : found->second.terms;
}

void JobTracker::stop(TaskId task, Urgency urgency) {
  const auto found = locations_.find(task);
  if (found == locations_.end()) return;
  const JobPlace& place = found->second.place;
  watch_of(place.submission).stop(place.job, task, urgency);
}

const JobWatch* JobTracker::job_of(TaskId task) const {
  const auto found = locations_.find(task);
  if (found == locations_.end()) return nullptr;
  const JobPlace& place = found->second.place;
  return &watches_.at(place.submission).job(place.job);
}

bool JobTracker::has_tasks() const {
  return std::ranges::any_of(watches_, [](const auto& entry) { return entry.second.has_tasks(); });
}

bool JobTracker::misses_jobs() const {
  return std::ranges::any_of(watches_,
                             [](const auto& entry) { return entry.second.misses_jobs(); });
}

std::vector<Sent> JobTracker::all_sent() const {
  std::vector<Sent> sent;
  for (const auto& [name, watch] : watches_)
    sent.insert(sent.end(), watch.sent().begin(), watch.sent().end());
  return sent;
}

void JobTracker::take_first_look() {
  look();
  for (auto& [name, watch] : watches_) watch.give_back_if_moved();
}

Instant JobTracker::next_look() const {
  return looks_.next(has_new_files_ ? Duration() : kQuietLookInterval);
}

void JobTracker::prepare(os::Poller& poller) const {
  if (!has_tasks()) return;
  poller.wake_at(next_look());
  if (folder_watch_ && folder_watch_->works() && !has_new_files_) poller.watch(folder_watch_->fd());
}

void JobTracker::look_if_due(const os::Poller& poller) {
  if (folder_watch_ && folder_watch_->works() && poller.is_ready(folder_watch_->fd())) {
    folder_watch_->drain();
    has_new_files_ = true;
  }
  if (has_tasks() && os::now() >= next_look()) look();
}

void JobTracker::look() {
  has_new_files_ = false;
  looks_.run([&] {
    for (auto& [name, watch] : watches_) {
      if (watch.has_tasks()) watch.look();
      if (watch.has_tasks() || !folder_watch_) continue;
      if (const auto watched = watched_folders_.extract(name))
        folder_watch_->remove(watched.mapped());
    }
  });
}

std::vector<Question> JobTracker::questions() const {
  std::vector<Question> all;
  for (const auto& [name, watch] : watches_) {
    if (watch.has_tasks()) all.push_back(watch.question());
  }
  return all;
}

void JobTracker::hear(const Report& report, Instant asked) {
  for (const Question& question : report.asked) {
    // A reader's report may be an earlier one, and a reader cannot wait for a command that submits.
    const auto watch = watches_.find(question.name);
    if (watch == watches_.end() || (link_.is_reader() && question.sent.empty())) continue;
    watch->second.hear(question, report, asked);
  }
}

}  // namespace muster
