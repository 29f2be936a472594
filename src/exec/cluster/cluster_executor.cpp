#include "exec/cluster/cluster_executor.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/digest.h"
#include "base/strings.h"
#include "os/filesystem.h"
#include "os/path.h"
#include "os/process.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using Verdict = Receipt::Verdict;

constexpr int kMostRemovalTries = 2;  // A job that stays has been barred, and will do nothing.
constexpr Duration kTimeToEnd = 5s;   // Of a task whose order is not at hand.

std::string lock_of(const std::string& run_dir) { return jobs_folder(run_dir) + "/lock"; }

// Jobs run a copy, since this program may be where they cannot see it, or be replaced meanwhile.
std::string copy_program(const std::string& run_dir) {
  const std::string bytes = os::read_file("/proc/self/exe").value_or("");
  std::string path = fmt::format("{}/muster-{:08x}", jobs_folder(run_dir), digest(bytes) >> 32);
  os::make_folders(os::parent_of(path));
  if (!os::exists(path)) os::replace_file(path, bytes);
  if (::chmod(path.c_str(), 0755) != 0) os::throw_errno("make executable", path);
  return path;
}

// A command that submits holds this lock. One that a killed runner has left must end before the
// absence of its jobs means anything.
os::Fd await_submitters(const std::string& run_dir, const std::stop_token& stop) {
  os::Fd lock = os::try_open(lock_of(run_dir), O_RDWR | O_CREAT);
  while (lock && os::try_lock(lock.get()) == false && !stop.stop_requested())
    std::this_thread::sleep_for(50ms);
  return lock;
}

}  // namespace

ClusterExecutor::ClusterExecutor(Place place, std::unique_ptr<Cluster> cluster, Options options)
    : place_(place),
      cluster_(std::move(cluster)),
      options_(std::move(options)),
      pace_(options_.site.poll) {}

std::string ClusterExecutor::enqueue(Ticket ticket) {
  if (batch_.empty())
    batch_ = fmt::format("{}{:010x}", name_of(place_).front(), os::random_number() >> 24);
  gathering_order_.push_back(ticket.task());
  gathered_[gathering_order_.back()] = std::move(ticket);
  return batch_;
}

void ClusterExecutor::load_batch(const std::string& batch) {
  if (const auto next = watches_.lower_bound(batch);
      next != watches_.end() && next->first.starts_with(batch))
    return;
  for (int number = 1;; ++number) {
    SubmissionFolder folder(fmt::format("{}/{}-{}", jobs_folder(options_.run_dir), batch, number));
    const auto contents = folder.read();
    if (!contents) return;
    for (int job = 0; job < std::ssize(contents->tasks); ++job) {
      for (const TaskId task : contents->tasks[job])
        in_batches_[{batch, task}] = {folder.name(), job};
    }
    watch(std::move(folder), *contents);
  }
}

JobWatch& ClusterExecutor::watch(SubmissionFolder folder,
                                 const SubmissionFolder::Contents& contents) {
  const std::string name = folder.name();
  if (options_.commit) watched_folders_[name] = folder_watch_.add(folder.path());
  return watches_.try_emplace(name, std::move(folder), contents, *cluster_, news_, !options_.commit)
      .first->second;
}

void ClusterExecutor::adopt(const TaskRecord& task) {
  load_batch(task.batch);
  const auto found = in_batches_.find({task.batch, task.id});
  if (found == in_batches_.end()) {
    news_.events.push_back({task.id, Returned()});
    return;
  }
  const JobPlace& place = places_[task.id] = found->second;
  bundler_.note(task.id, place);
  has_had_jobs_ = true;
  watches_.at(place.submission)
      .take(place.job, task.id, task.progress.serial, task.start && !task.outcome, kTimeToEnd);
}

void ClusterExecutor::stop(TaskId task, Urgency urgency) {
  if (gathered_.erase(task) > 0) {
    news_.events.push_back({task, fate_after(urgency)});
  } else if (const auto place = places_.find(task); place != places_.end()) {
    watches_.at(place->second.submission).stop(place->second.job, task, urgency);
  }
}

void ClusterExecutor::prepare(os::Poller& poller) {
  if (std::exchange(news_.wants_query, false)) pace_.hasten_query();
  if (has_let_go_) return;
  if (!errand_.is_under_way() && !refusal_) begin_errand();
  errand_.prepare(poller);
  if (!news_.events.empty()) poller.wake_at(Instant());
  if (has_tasks()) poller.wake_at(pace_.next_look(has_new_files_));
  if (has_tasks() && folder_watch_.works() && !has_new_files_) poller.watch(folder_watch_.fd());
  if (errand_.is_under_way()) return;
  if (!gathered_.empty()) poller.wake_at(limits_ ? pace_.next_batch() : pace_.next_send());
  if (!outbox_.empty() && !outbox_.front().doubtful_until) poller.wake_at(pace_.next_send());
  if (has_tasks()) poller.wake_at(pace_.next_query());
}

std::vector<Event> ClusterExecutor::collect(const os::Poller& poller) {
  if (has_let_go_) return {};
  if (folder_watch_.works() && poller.is_ready(folder_watch_.fd())) {
    folder_watch_.drain();
    has_new_files_ = true;
  }
  errand_.finish_if_done(poller);
  if (has_tasks() && os::now() >= pace_.next_look(has_new_files_)) look();
  if (!news_.events.empty()) pace_.hasten_send();
  return std::exchange(news_.events, {});
}

std::vector<Event> ClusterExecutor::catch_up() {
  look();
  return std::exchange(news_.events, {});
}

std::vector<Event> ClusterExecutor::let_go() {
  const bool may_be_sending = errand_.is_under_way();
  errand_.abandon();
  has_let_go_ = true;
  is_removing_ = false;
  for (const auto& [task, ticket] : std::exchange(gathered_, {}))
    news_.events.push_back({task, Returned()});
  for (const Outgoing& outgoing : outbox_) {
    const bool is_doubtful =
        &outgoing == &outbox_.front() && (may_be_sending || outgoing.doubtful_until);
    if (!is_doubtful) watches_.at(outgoing.submission->name).give_back_unsent({});
  }
  outbox_.clear();
  return std::exchange(news_.events, {});
}

std::vector<Event> ClusterExecutor::peek(
    const std::function<Report(const std::function<Report()>& ask)>& report_for) {
  look();
  const std::vector<Question> asked = questions();
  if (!asked.empty()) {
    const Report report = report_for([&] { return cluster_->query(asked, {}); });
    for (const Question& question : asked) {
      if (!report.failure && !question.sent.empty())
        watches_.at(question.name).hear(question, report, os::now());
    }
  }
  return std::exchange(news_.events, {});
}

void ClusterExecutor::look() {
  const Instant began = os::now();
  has_new_files_ = false;
  for (auto& [name, watch] : watches_) {
    if (watch.has_tasks()) watch.look();
    if (const auto handle = watch.has_tasks() ? decltype(watched_folders_)::node_type()
                                              : watched_folders_.extract(name)) {
      folder_watch_.remove(handle.mapped());
    }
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

void ClusterExecutor::begin_errand() {
  const Instant now = os::now();
  if (!gathered_.empty() && limits_ && now >= pace_.next_batch()) seal_batch();
  while (!outbox_.empty() && !watches_.at(outbox_.front().submission->name).has_tasks())
    outbox_.pop_front();

  if (!news_.unwanted_jobs.empty()) {
    remove_jobs();
  } else if (!gathered_.empty() && !limits_ && now >= pace_.next_send()) {
    learn_limits();
  } else if (!outbox_.empty() && !outbox_.front().doubtful_until && now >= pace_.next_send()) {
    send();
  } else if (has_tasks() && now >= pace_.next_query()) {
    ask();
  }
}

void ClusterExecutor::learn_limits() {
  errand_.begin([this](const std::stop_token& stop) -> Errand::Sequel {
    return [this, limits = cluster_->limits(stop)] {
      limits_ = limits;
      if (!limits_) delay("it cannot be reached");
    };
  });
}

void ClusterExecutor::seal_batch() {
  options_.commit();
  if (program_.empty()) program_ = copy_program(options_.run_dir);
  Batch batch{{.place = place_, .run_dir = options_.run_dir, .stands_alone = options_.stands_alone},
              std::exchange(batch_, ""),
              options_.campaign,
              program_};
  for (const TaskId task : std::exchange(gathering_order_, {})) {
    if (auto entry = gathered_.extract(task)) batch.tickets.push_back(std::move(entry.mapped()));
  }
  Shipment shipment = bundler_.pack(std::move(batch), *cluster_, options_.site, *limits_);
  for (auto& [task, reason] : shipment.refused)
    news_.events.push_back({task, Returned{State::kFailed, std::move(reason)}});

  for (Submission& submission : shipment.submissions) {
    JobWatch& fresh = watch(SubmissionFolder::create(submission),
                            {submission, {submission.jobs.size(), std::vector<TaskId>()}});
    fresh.set_first_unsent(0);
    for (int job = 0; job < std::ssize(submission.jobs); ++job) {
      for (const Ticket& ticket : submission.jobs[job]) {
        const Order& order = ticket.order();
        places_[order.task] = {submission.name, job};
        fresh.take(job, order.task, ticket.progress.serial, false,
                   order.grace + order.saves.value_or(SaveProtocol()).grace);
      }
    }
    outbox_.push_back({std::make_shared<const Submission>(std::move(submission))});
  }
}

void ClusterExecutor::send() {
  const Outgoing& outgoing = outbox_.front();
  const Submission& submission = *outgoing.submission;
  std::vector<std::string> after;
  const auto wait_for = [&](const std::string& name) {
    const JobWatch& other = watches_.at(name);
    if (!other.has_tasks()) return;
    for (const Sent& sent : other.sent()) after.push_back(sent.id);
  };
  std::ranges::for_each(submission.after, wait_for);
  if (submission.at_once) wait_for(submission.name);

  const int from = outgoing.next;
  const int to = from + std::min(outgoing.portion, static_cast<int>(submission.jobs.size()) - from);
  errand_.begin([this, kept = outgoing.submission, from, to,
                 after](const std::stop_token& stop) -> Errand::Sequel {
    const os::Fd lock = await_submitters(options_.run_dir, stop);
    if (stop.stop_requested()) return nullptr;
    return [this, to, receipt = cluster_->submit({*kept, from, to, after, lock.get()}, stop)] {
      take_receipt(receipt, to);
    };
  });
}

void ClusterExecutor::take_receipt(const Receipt& receipt, int to) {
  Outgoing& outgoing = outbox_.front();
  if (receipt.verdict == Verdict::kAccepted) return accept(receipt.text, to);
  if (receipt.verdict == Verdict::kTooMany && to - outgoing.next > 1) {
    outgoing.portion = (to - outgoing.next) / 2;
  } else if (receipt.verdict != Verdict::kRefused) {
    if (receipt.verdict == Verdict::kMaybe) outgoing.doubtful_until = to;
    news_.wants_query |= receipt.verdict == Verdict::kMaybe;
    delay(receipt.text);
  } else if (const std::string message =
                 fmt::format("{} refuses the jobs of step '{}': {}", title_of(place_),
                             outgoing.submission->sample().step, receipt.text);
             has_had_jobs_) {
    watches_.at(outgoing.submission->name).give_back_unsent({State::kFailed, message});
    outbox_.pop_front();
  } else {
    refusal_ = message;
  }
}

void ClusterExecutor::accept(const std::string& id, int to) {
  Outgoing& outgoing = outbox_.front();
  watches_.at(outgoing.submission->name).note_sent({outgoing.next, to, id});
  outgoing = {outgoing.submission, to, 2 * (to - outgoing.next)};
  if (to == std::ssize(outgoing.submission->jobs)) outbox_.pop_front();
  has_had_jobs_ = true;
  is_delayed_ = false;
  pace_.submitted(os::now());
}

void ClusterExecutor::delay(const std::string& words) {
  pace_.held_off(os::now());
  is_delayed_ = true;
  const std::string message =
      fmt::format("{} takes no more jobs for now: {}", title_of(place_), words);
  if (!std::exchange(has_told_of_delay_, true))
    news_.warnings.push_back({message, "Muster goes on trying"});
  for (const Outgoing& outgoing : outbox_)
    watches_.at(outgoing.submission->name).remark_on_unsent(message);
  for (const auto& [task, ticket] : gathered_) news_.remarks.push_back({task, "", message});
}

void ClusterExecutor::ask() {
  errand_.begin([this, asked = questions()](const std::stop_token& stop) -> Errand::Sequel {
    await_submitters(options_.run_dir, stop);
    const Instant when = os::now();
    return [this, asked, when, report = cluster_->query(asked, stop)] {
      take_report(asked, report, when);
    };
  });
}

void ClusterExecutor::take_report(const std::vector<Question>& asked, const Report& report,
                                  Instant when) {
  pace_.queried(os::now(), !report.failure);
  if (report.failure) {
    if (std::exchange(has_told_of_silence_, true)) return;
    news_.warnings.push_back(
        {fmt::format("{} does not answer: {}", title_of(place_), *report.failure),
         "its jobs go on, and Muster asks again later"});
    return;
  }
  has_told_of_silence_ = false;
  for (const Question& question : asked) watches_.at(question.name).hear(question, report, when);
  if (outbox_.empty() || !outbox_.front().doubtful_until) return;

  Outgoing& outgoing = outbox_.front();
  const int to = std::exchange(outgoing.doubtful_until, std::nullopt).value_or(0);
  const auto listed = report.statuses.find(outgoing.submission->name);
  auto id = watches_.at(outgoing.submission->name).sign_of(outgoing.next, to);
  if (!id && report.is_partial && listed != report.statuses.end())
    id = listed->second.begin()->second.id;
  if (id) accept(*id, to);
}

void ClusterExecutor::remove_jobs() {
  is_removing_ = true;
  std::vector<Sent> sent;
  for (const auto& [name, watch] : watches_)
    sent.insert(sent.end(), watch.sent().begin(), watch.sent().end());
  errand_.begin([this, sent, ids = std::exchange(news_.unwanted_jobs, {})](
                    const std::stop_token& stop) -> Errand::Sequel {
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
