#include "places/pool/worker_jobs.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/filesystem.h"
#include "os/path.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kTimeToLeave = 10s;
constexpr Duration kMailLag = 90s;  // NFS clients keep what they know of a file for a minute.

ExecutorContext context_for_jobs(const ExecutorContext& outer) {
  ExecutorContext context = outer;
  context.options.submits_ahead = false;
  context.commit = nullptr;
  return context;
}

// The 7 of "BATCH.7.reports".
std::optional<TaskId> sender_of(std::string_view file) {
  if (!file.ends_with(".reports")) return std::nullopt;
  const std::string_view stem = os::stem_of(file);
  const auto id = parse_integer(stem.substr(stem.rfind('.') + 1));
  return id ? std::optional(static_cast<TaskId>(*id)) : std::nullopt;
}

void add_load(const WorkerLink& worker, WorkerStatus& status) {
  std::set<size_t> cards;
  for (const auto& [ticket, held] : worker.tasks()) {
    if (!held.is_running) continue;
    ++status.tasks;
    status.cpus_in_use += held.request.cpus;
    cards.insert(held.cards.begin(), held.cards.end());
  }
  status.cards_in_use = std::ssize(cards);
  status.cpus = worker.capacity().cpus.value_or(0);
  status.cards = std::ssize(worker.capacity().cards);
  if (worker.lease()) status.until = worker.lease()->until;
}

}  // namespace

WorkerJobs::WorkerJobs(std::unique_ptr<Cluster> cluster, const ExecutorContext& context,
                       WorkerLink::Listener& listener)
    : outer_(context),
      context_(context_for_jobs(context)),
      listener_(listener),
      queue_(std::move(cluster), context_),
      folder_(workers_folder(context.run_dir, queue_.link().cluster->name())) {
  queue_.link().is_for_workers = true;
}

void WorkerJobs::load() {
  is_on_network_ = os::is_on_network(context_.run_dir);
  if (outer_.commit) context_.commit = [this] { roster_.save(); };
  for (const WorkerPlan& plan : roster_.read()) {
    WorkerLink& worker = workers_.try_emplace(plan.id, plan, folder_, listener_).first->second;
    if (outer_.commit) worker.mailbox().close_last_order();
    jobs_[plan.id] = {};
    queue_.adopt({.id = plan.id, .batch = plan.batch});
  }
}

void WorkerJobs::submit(WorkerPlan plan, JobTask stand_in, const mail::Terms& terms) {
  os::make_folders(folder_);
  plan.batch = queue_.send(std::move(stand_in));
  roster_.add(plan);
  jobs_[plan.id] = {};
  workers_.try_emplace(plan.id, plan, folder_, listener_).first->second.mailbox().create(terms);
}

// A worker that runs is left to end by itself, so that its job counts as completed.
void WorkerJobs::dismiss(WorkerLink& worker) {
  const TaskId id = worker.plan().id;
  if (jobs_[id].remove_at) return;
  worker.dismiss();
  const JobWatch* job = queue_.job_of(id);
  const bool runs = job != nullptr && job->known().reads_requests() && !is_silent(id);
  jobs_[id].remove_at = os::now() + (runs ? kTimeToLeave : 0s);
}

std::string WorkerJobs::job_of(TaskId worker) const {
  const JobWatch* job = queue_.job_of(worker);
  return job != nullptr ? job->id() : "";
}

bool WorkerJobs::is_silent(TaskId worker) const {
  const JobWatch* job = queue_.job_of(worker);
  return job != nullptr && job->known().claim &&
         os::now() > job->known().pulse_at + pulse_of(is_on_network_).patience;
}

std::vector<WorkerStatus> WorkerJobs::statuses() const {
  std::vector<WorkerStatus> all;
  for (const auto& [id, worker] : workers_) {
    if (worker.has_said_farewell()) continue;
    WorkerStatus& status = all.emplace_back(
        WorkerStatus{.id = id,
                     .job = job_of(id),
                     .host = worker.has_come() ? worker.host() : worker.plan().machine});
    add_load(worker, status);
    const JobWatch* job = queue_.job_of(id);
    if (job != nullptr && job->known().status) status.remark = job->known().status->words;
    if (status.remark.empty() && !worker.has_come()) status.remark = jobs_.at(id).remark;
    status.state = is_silent(id)         ? "silent"
                   : worker.is_leaving() ? "leaving"
                   : !worker.has_come()  ? "waiting"
                   : status.tasks > 0    ? "busy"
                                         : "idle";
  }
  return all;
}

// Waiting.

void WorkerJobs::send_mail() {
  for (auto& [id, worker] : workers_) {
    // The copy of a run that had no mailbox yet has none either.
    if (worker.mailbox().has_unsent() &&
        (worker.has_come() || os::exists(worker.mailbox().orders_path())))
      worker.mailbox().send();
  }
}

void WorkerJobs::prepare(os::Poller& poller) {
  send_mail();
  for (auto& [id, job] : jobs_) {
    if (!job.remove_at || *job.remove_at == Instant::max()) continue;
    if (os::now() < *job.remove_at) {
      poller.wake_at(job.remove_at);
      continue;
    }
    job.remove_at = Instant::max();
    queue_.stop(id, Urgency::kAbandon);
  }
  queue_.prepare(poller);
  if (workers_.empty()) return;
  if (!watch_) watch_.emplace(folder_);
  poller.wake_at(next_full_look_);
  with_mail_.empty() ? poller.watch(watch_->fd()) : poller.wake_at(looks_.next());
}

bool WorkerJobs::collect(const os::Poller& poller) {
  bool at_all = os::now() >= next_full_look_;
  if (watch_ && poller.is_ready(watch_->fd())) {
    for (const os::FolderWatch::Event& event : watch_->take_events()) {
      at_all |= event.kind == os::FolderWatch::Event::Kind::kEventsLost;
      if (const auto sender = sender_of(event.name)) with_mail_.insert(*sender);
    }
  }
  const bool has_job_news = hear(queue_.collect(poller));
  const bool has_mail = (at_all || (!with_mail_.empty() && looks_.is_due())) && look(at_all);
  return settle_ends() || has_job_news || has_mail || at_all;
}

void WorkerJobs::catch_up() {
  look(true);
  const bool has_tasks = std::ranges::any_of(
      workers_, [](const auto& entry) { return !entry.second.tasks().empty(); });
  if (!outer_.commit) {
    hear(queue_.peek());
  } else if (has_tasks) {
    hear(queue_.catch_up());
  }
  settle_ends();
}

bool WorkerJobs::look(bool at_all) {
  bool has_mail = false;
  looks_.run([&] {
    const std::set<TaskId> senders = std::exchange(with_mail_, {});
    for (auto& [id, worker] : workers_) {
      if (at_all || senders.contains(id)) has_mail |= worker.read_reports();
    }
  });
  if (at_all) next_full_look_ = os::now() + mail_pace_of(is_on_network_).interval;
  return has_mail;
}

// Ends.

bool WorkerJobs::hear(const std::vector<Event>& events) {
  for (const Event& event : events) {
    const auto found = jobs_.find(event.task);
    if (found == jobs_.end()) continue;
    Job& job = found->second;
    job.is_requeued = std::holds_alternative<Queued>(event.what);
    if (job.is_requeued || std::holds_alternative<AttemptStarted>(event.what)) continue;
    job.end = event.what;
    job.ended_at = os::now();
  }
  for (auto& [id, job, words] : std::exchange(queue_.link().news.remarks, {})) {
    if (jobs_.contains(id) && job.empty()) jobs_[id].remark = std::move(words);
  }
  return !events.empty();
}

bool WorkerJobs::settle_ends() {
  const size_t before = jobs_.size();
  std::erase_if(jobs_, [&](const auto& entry) {
    const TaskId id = entry.first;
    if (!entry.second.end && !entry.second.is_requeued) return false;
    Job& job = jobs_.at(id);
    WorkerLink& worker = workers_.at(id);
    // A list may be out of date, so it takes the worker's silence too.
    if (job.is_requeued && !job.end && outer_.commit && is_silent(id) &&
        !queue_.job_of(id)->known().reads_requests()) {
      job.end = Returned{State::kPending, "its job was put back into the queue"};
      queue_.stop(id, Urgency::kAbandon);
    }
    if (!job.end) return false;
    worker.drain();
    worker.read_reports();
    const auto* ended = std::get_if<AttemptEnded>(&*job.end);
    const bool has_left = ended != nullptr && ended->outcome.ending == Ending::kExited;
    if (has_left && !worker.has_said_farewell() && os::now() < job.ended_at + kMailLag)
      return false;
    finish(worker, *job.end);
    return true;
  });
  return jobs_.size() < before;
}

void WorkerJobs::finish(WorkerLink& worker, const Event::What& end) {
  const TaskId id = worker.plan().id;
  const auto* ended = std::get_if<AttemptEnded>(&end);
  std::string reason = ended != nullptr ? ended->outcome.reason : std::get<Returned>(end).reason;
  if (reason.starts_with("lost: ")) reason.erase(0, 6);
  reason = replace_all(replace_all(reason, "the task could", "the worker could"), "the task's end",
                       "its end");
  const JobWatch* job = queue_.job_of(id);
  std::string host = worker.has_come() ? worker.host() : worker.plan().machine;
  if (host.empty() && job != nullptr) host = job->known().host();
  const auto fate = ended != nullptr ? std::nullopt : std::optional(std::get<Returned>(end).state);
  const bool was_idle = worker.has_said_farewell() && reason == kLeftForWantOfTasks;
  ends_.push_back({.plan = worker.plan(),
                   .name = worker.name(),
                   .host = std::move(host),
                   .reason = reason,
                   .has_come = worker.has_come(),
                   .has_started_tasks = worker.has_started_tasks(),
                   .is_out_of_time = worker.is_out_of_time(),
                   .is_lost = !worker.has_said_farewell(),
                   .has_failed = fate == State::kFailed,
                   .was_put_off = fate == State::kPending && !worker.has_come(),
                   .was_dismissed =
                       jobs_.at(id).remove_at || was_idle || (ended == nullptr && reason.empty())});
  worker.lose_tasks(fmt::format("{} is gone: {}", worker.name(), reason));
  gone_.emplace(id, worker.mailbox());
  workers_.erase(id);
}

// A worker that turns out to live finds its mailbox gone, and ends its tasks at once.
void WorkerJobs::remove_leftovers() {
  for (const auto& [id, mailbox] : std::exchange(gone_, {})) {
    mailbox.remove();
    roster_.remove(id);
  }
  roster_.save();
}

}  // namespace muster
