#include "places/cluster/cluster_executor.h"

#include <fcntl.h>

#include <algorithm>
#include <thread>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/filesystem.h"
#include "os/process.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr int kMostRemovalTries = 2;  // A job that stays has been barred, and will do nothing.
constexpr Duration kTimeToEnd = 5s;   // Of a task whose order is not at hand.

os::Fd open_lock(const std::string& run_dir) {
  return os::try_open(jobs_folder(run_dir) + "/lock", O_RDWR | O_CREAT);
}

bool is_taken(const os::Fd& lock) { return lock && os::try_lock(lock.get()) == false; }

}  // namespace

os::Fd await_submitters(const std::string& run_dir, const std::stop_token& stop) {
  os::Fd lock = open_lock(run_dir);
  while (is_taken(lock) && !stop.stop_requested()) std::this_thread::sleep_for(50ms);
  return lock;
}

ClusterExecutor::ClusterExecutor(Place place, std::unique_ptr<Cluster> cluster, Options options)
    : place_(place),
      cluster_(std::move(cluster)),
      options_(std::move(options)),
      pace_(options_.site.poll) {}

std::string ClusterExecutor::enqueue(JobTask ticket) {
  if (batch_.empty())
    batch_ = fmt::format("{}{:010x}", name_of(place_).front(), os::random_number() >> 24);
  gathering_order_.push_back(ticket.task());
  gathered_[gathering_order_.back()] = std::move(ticket);
  return batch_;
}

void ClusterExecutor::load_batch(const std::string& batch) {
  if (watches_.contains(batch + "-1")) return;
  for (int number = 1;; ++number) {
    SubmissionFolder folder(fmt::format("{}/{}-{}", jobs_folder(options_.run_dir), batch, number));
    auto contents = folder.read();
    if (!contents) return;
    for (int job = 0; job < std::ssize(contents->tasks); ++job) {
      for (const TaskId task : contents->tasks[job])
        in_batches_[{batch, task}] = {{folder.name(), job}, contents->terms[task]};
    }
    watch(folder, contents->manifest, contents->tasks.size());
  }
}

JobWatch& ClusterExecutor::watch(const SubmissionFolder& folder, const Manifest& manifest,
                                 size_t jobs) {
  const std::string name = folder.name();
  const bool is_reader = !options_.commit;
  if (!is_reader) watched_folders_[name] = folder_watch_.add(folder.path());
  return watches_.try_emplace(name, folder, manifest, jobs, *cluster_, news_, is_reader)
      .first->second;
}

void ClusterExecutor::adopt(const TaskRecord& task) {
  load_batch(task.batch);
  const auto found = in_batches_.find({task.batch, task.id});
  if (found == in_batches_.end()) {
    news_.events.push_back({task.id, Returned()});
    return;
  }
  const JobPlace& place = places_[task.id] = found->second.place;
  terms_[task.id] = found->second.terms;
  bundler_.note(task.id, place);
  has_had_jobs_ = true;
  watches_.at(place.submission)
      .take(place.job, task.id,
            {.serial = task.progress.serial,
             .is_open = task.start && !task.outcome,
             .time_to_end = kTimeToEnd});
}

std::string ClusterExecutor::terms_of(TaskId task) const {
  const auto found = terms_.find(task);
  return found == terms_.end() ? "" : found->second;
}

void ClusterExecutor::stop(TaskId task, Urgency urgency) {
  if (gathered_.erase(task) > 0) {
    news_.events.push_back({task, fate_after(urgency)});
  } else if (const auto place = places_.find(task); place != places_.end()) {
    watches_.at(place->second.submission).stop(place->second.job, task, urgency);
  }
}

bool ClusterExecutor::has_jobs_to_remove() const {
  // What is being sent may have been cancelled meanwhile.
  return !news_.unwanted_jobs.empty() || is_removing_ || is_sending_;
}

void ClusterExecutor::prepare(os::Poller& poller) {
  if (std::exchange(news_.wants_query, false)) pace_.hasten_query();
  if (has_let_go_) return;
  if (!call_.is_under_way() && !refusal_) begin_call();
  call_.prepare(poller);
  if (!news_.events.empty()) poller.wake_at(Instant());
  if (has_tasks()) poller.wake_at(pace_.next_look(has_new_files_));
  if (has_tasks() && folder_watch_.works() && !has_new_files_) poller.watch(folder_watch_.fd());
  if (call_.is_under_way()) return;
  if (!gathered_.empty()) poller.wake_at(limits_ ? pace_.next_batch() : pace_.next_send());
  if (may_send()) poller.wake_at(pace_.next_send());
  if (has_tasks()) poller.wake_at(pace_.next_query());
}

std::vector<Event> ClusterExecutor::collect(const os::Poller& poller) {
  if (has_let_go_) return {};
  if (folder_watch_.works() && poller.is_ready(folder_watch_.fd())) {
    folder_watch_.drain();
    has_new_files_ = true;
  }
  call_.finish_if_done(poller);
  if (has_tasks() && os::now() >= pace_.next_look(has_new_files_)) look();
  const auto is_end = [](const Event& event) {
    return std::holds_alternative<AttemptEnded>(event.what);
  };
  if (std::ranges::any_of(news_.events, is_end)) pace_.hasten_send();
  return take_events();
}

std::vector<Event> ClusterExecutor::catch_up() {
  look();
  for (auto& [name, watch] : watches_) watch.part_with_strays();
  if (has_tasks() && !is_taken(open_lock(options_.run_dir))) {
    const Instant asked = os::now();
    take_report(query(questions(), {}), asked);
  }
  return take_events();
}

std::vector<Event> ClusterExecutor::let_go() {
  call_.abandon();
  has_let_go_ = true;
  for (const auto& [task, ticket] : std::exchange(gathered_, {}))
    news_.events.push_back({task, Returned()});
  const bool first_may_be_there = is_sending_ || outbox_.doubt();
  if (first_may_be_there) outbox_.drop_first();
  for (; !outbox_.empty(); outbox_.drop_first()) first_in_outbox().give_back_unsent({});
  is_sending_ = false;
  is_removing_ = false;
  return take_events();
}

std::vector<Event> ClusterExecutor::peek(
    const std::function<Report(const std::function<Report()>& ask)>& report_for) {
  look();
  for (auto& [name, watch] : watches_) watch.part_with_strays();
  if (!has_tasks()) return take_events();
  const Report report = report_for([&] { return query(questions(), {}); });
  if (report.failure) return take_events();
  // The report may be an earlier one, of other submissions.
  for (const Question& question : report.asked) {
    const auto watch = watches_.find(question.name);
    if (watch != watches_.end() && !question.sent.empty())
      watch->second.hear(question, report, os::now());
  }
  return take_events();
}

void ClusterExecutor::look() {
  const Instant began = os::now();
  has_new_files_ = false;
  for (auto& [name, watch] : watches_) {
    if (watch.has_tasks()) watch.look();
    if (watch.has_tasks()) continue;
    if (const auto watched = watched_folders_.extract(name)) folder_watch_.remove(watched.mapped());
  }
  pace_.looked(began, os::now());
}

bool ClusterExecutor::has_tasks() const {
  return std::ranges::any_of(watches_, [](const auto& entry) { return entry.second.has_tasks(); });
}

std::vector<Question> ClusterExecutor::questions() const {
  std::vector<Question> all;
  for (const auto& [name, watch] : watches_) {
    if (watch.has_tasks()) all.push_back(watch.question());
  }
  return all;
}

Report ClusterExecutor::query(std::vector<Question> asked, const std::stop_token& stop) const {
  Report report = cluster_->query(asked, stop);
  report.asked = std::move(asked);
  return report;
}

void ClusterExecutor::begin_call() {
  const Instant now = os::now();
  if (!gathered_.empty() && limits_ && now >= pace_.next_batch()) seal_batch();
  while (!outbox_.empty() && !first_in_outbox().has_tasks()) outbox_.drop_first();

  const bool is_time_to_send = now >= pace_.next_send();
  if (!news_.unwanted_jobs.empty()) {
    remove_jobs();
  } else if (is_time_to_send && !gathered_.empty() && !limits_) {
    learn_limits();
  } else if (is_time_to_send && may_send()) {
    send();
  } else if (has_tasks() && now >= pace_.next_query()) {
    ask();
  }
}

void ClusterExecutor::ask() {
  call_.begin(
      [this, asked = questions()](const std::stop_token& stop) -> os::BackgroundCall::Sequel {
        await_submitters(options_.run_dir, stop);
        const Instant when = os::now();
        return [this, when, report = query(asked, stop)] { take_report(report, when); };
      });
}

void ClusterExecutor::take_report(const Report& report, Instant asked) {
  pace_.queried(os::now(), !report.failure);
  if (report.failure) {
    if (std::exchange(has_told_of_silence_, true)) return;
    news_.warnings.push_back(
        {fmt::format("{} does not answer: {}", title_of(place_), *report.failure),
         "its jobs go on, and Muster asks again later"});
    return;
  }
  has_told_of_silence_ = false;
  for (const Question& question : report.asked)
    watches_.at(question.name).hear(question, report, asked);
  settle_doubt(report);
}

void ClusterExecutor::remove_jobs() {
  is_removing_ = true;
  std::vector<Sent> sent;
  for (const auto& [name, watch] : watches_)
    sent.insert(sent.end(), watch.sent().begin(), watch.sent().end());
  call_.begin([this, sent, ids = std::exchange(news_.unwanted_jobs, {})](
                  const std::stop_token& stop) -> os::BackgroundCall::Sequel {
    return [this, ids, has_worked = cluster_->cancel(ids, sent, stop)] {
      is_removing_ = false;
      news_.wants_query = true;
      if (has_worked) return;
      if (++failed_removals_ % kMostRemovalTries != 0) {
        news_.unwanted_jobs.insert(news_.unwanted_jobs.end(), ids.begin(), ids.end());
        return;
      }
      news_.warnings.push_back({fmt::format("{} could not be removed from {}",
                                            count_of(std::ssize(ids), "job"), title_of(place_)),
                                "each ends by itself, without running what was cancelled"});
    };
  });
}

}  // namespace muster
