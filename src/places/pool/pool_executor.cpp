#include "places/pool/pool_executor.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/process.h"
#include "places/pool/status_file.h"

namespace muster {
namespace {

constexpr std::string_view kTicketMark = "worker:";
constexpr int64_t kLeastBacklog = 256;
constexpr int64_t kKindsInBacklog = 4;
constexpr int kMostWorkersNamed = 8;

Ticket ticket_in(std::string_view batch) {
  return static_cast<Ticket>(parse_integer(batch.substr(batch.rfind(':') + 1)).value_or(0));
}

}  // namespace

std::optional<std::string> place_of_ticket(std::string_view batch) {
  if (!batch.starts_with(kTicketMark)) return std::nullopt;
  batch.remove_prefix(kTicketMark.size());
  return std::string(batch.substr(0, batch.rfind(':')));
}

// Each launch counts its tickets from a place of its own.
PoolExecutor::PoolExecutor(const Place& place, const ExecutorContext& context)
    : place_(place),
      context_(context),
      next_ticket_(os::random_number() >> 2),
      first_unstored_ticket_(next_ticket_) {}

void PoolExecutor::describe(Capacity& capacity) {
  const std::optional<int>& count = jobs_.queue().link().site.workers.count;
  const int nodes = context_.options.allocation.nodes;
  most_tasks_ = capacity.tasks.value_or(INT32_MAX);
  capacity.queue =
      place_.is_allocation ? fmt::format("the allocation's {}", count_of(nodes, "node"))
      : count > 0
          ? fmt::format("{}, with at most {}", place_.title, count_of(count.value_or(0), "worker"))
          : place_.title;
  capacity.nodes = place_.is_allocation ? nodes : 1;
  capacity.hint_for_more_nodes = place_.is_allocation ? "ask for an allocation with more nodes"
                                                      : "several need --on slurm, without workers";
}

// Taking tasks.

// What follows a training, or is chosen by the results so far, is better decided late.
bool PoolExecutor::takes(const Kind& kind, const Intake& so_far) const {
  const Step& step = context_.campaign.steps[kind.step];
  const int64_t waiting = backlog_.size_of(kind) + so_far.of_kind;
  const int64_t to_come = supply_.lanes_to_come(kind);
  if (step.follows || step.searched != Searched::kNo)
    return waiting < std::max<int64_t>(to_come, 1);
  const int64_t most = std::max({kLeastBacklog, 2 * cpus_, to_come});
  return waiting < most && backlog_.size() + so_far.in_all < kKindsInBacklog * most;
}

std::optional<Event::What> PoolExecutor::submit(const Assignment& assignment) {
  return Queued{fmt::format("{}{}:{}", kTicketMark, place_.name, add_to_backlog(assignment))};
}

Ticket PoolExecutor::add_to_backlog(const Assignment& assignment) {
  const Campaign& campaign = context_.campaign;
  const Task& task = campaign.tasks[assignment.task];
  JobTask job_task = jobs_.queue().maker().make_for_one_attempt(assignment);
  const Line::Key key{task.kind, terms_.of(job_task), task.progress.serial > 0, server_of(task)};
  if (assignment.record) assignment.record(job_task.order());
  backlog_.add(key, {assignment.task,
                     {.ticket = next_ticket_,
                      .job_task = std::move(job_task),
                      .priority = campaign.kind_of(task).priority,
                      .gpu_wish = campaign.step_of(task).gpu_wish}});
  has_changed_ = true;
  return next_ticket_++;
}

// A task that only waits for another to start may expect it on localhost.
std::optional<TaskId> PoolExecutor::server_of(const Task& task) const {
  for (const GateIndex index : task.gates) {
    const Gate& gate = context_.campaign.gates[index];
    if (gate.until != Until::kStarted) continue;
    for (const TaskIndex member : gate.members) {
      const TaskId id = context_.campaign.tasks[member].id;
      if (at_workers_.contains(id)) return id;
    }
  }
  return std::nullopt;
}

void PoolExecutor::stop(TaskId task, Urgency urgency) {
  if (const auto found = at_workers_.find(task); found != at_workers_.end()) {
    jobs_.all().at(found->second.worker).stop(found->second.ticket, urgency);
  } else if (backlog_.remove(task)) {
    events_.push_back({task, fate_after(urgency)});
  }
}

// Taking over.

void PoolExecutor::load() {
  if (past_orders_) return;
  past_orders_.emplace();
  jobs_.load();
  for (auto& [id, worker] : jobs_.all()) {
    for (auto& [ticket, held] : worker.read_past_orders())
      past_orders_->try_emplace(ticket, id, std::move(held));
  }
}

void PoolExecutor::adopt(const TaskRecord& task) {
  load();
  auto order = past_orders_->extract(ticket_in(task.batch));
  if (!order || order.mapped().second.task != task.id)
    return events_.push_back({task.id, Returned()});
  auto& [worker, held] = order.mapped();
  held.is_running = task.progress.state == State::kRunning;
  held.serial = task.progress.serial;
  jobs_.all().at(worker).adopt(order.key(), std::move(held));
  at_workers_[task.id] = {worker, order.key()};
}

std::vector<Event> PoolExecutor::catch_up() {
  load();
  past_orders_->clear();
  jobs_.catch_up();
  jobs_.take_ends();  // What has befallen an earlier launch's workers is not held against these.
  return std::exchange(events_, {});
}

void PoolExecutor::begin() {
  has_begun_ = true;
  placer_.begin(
      {place_.is_allocation, mail_pace_of(jobs_.is_on_network()).patience / 4, most_tasks_});
  // The campaign may have been edited since these were sent.
  for (const auto& [task, where] : at_workers_)
    jobs_.all().at(where.worker).stop(where.ticket, Urgency::kRetract);
}

// The loop.

void PoolExecutor::prepare(os::Poller& poller) {
  if (has_let_go_) return;
  const uint64_t changes = intake_changes();
  if (jobs_.has_leftovers() && events_.empty()) {
    context_.commit();
    jobs_.remove_leftovers();
  }
  has_changed_ |= backlog_.follow_forecast();
  is_post_due_ |= has_changed_;
  if (std::exchange(has_changed_, false) && has_begun_) hand_out();
  jobs_.prepare(poller);
  if (is_post_due_) posts_.run_if_due([&] { post_statuses(); });
  if (is_post_due_) poller.wake_at(posts_.next());
  if (!events_.empty() || changes != intake_changes() || news_.refusal || news_.closure)
    poller.wake_at(Instant());
  if (backlog_.size() > 0) poller.wake_at(jobs_.next_look());
}

void PoolExecutor::hand_out() {
  supply_.keep_to_count();
  bool must_commit = false;
  for (const auto& [task, ticket, worker] :
       placer_.place(std::bind_front(&WorkerSupply::time_for, &supply_),
                     std::bind_front(&WorkerJobs::is_silent, &jobs_))) {
    at_workers_[task] = {worker, ticket};
    must_commit |= ticket >= first_unstored_ticket_;
  }
  if (must_commit) {
    context_.commit();
    first_unstored_ticket_ = next_ticket_;
  }
  const size_t workers = jobs_.all().size();
  supply_.adjust();
  rounds_ += jobs_.all().size() != workers ? 1 : 0;
}

std::vector<Event> PoolExecutor::collect(const os::Poller& poller) {
  if (has_let_go_) return std::exchange(events_, {});
  const bool had_limits = jobs_.queue().link().limits.has_value();
  has_changed_ |= jobs_.collect(poller);
  has_changed_ |= had_limits != jobs_.queue().link().limits.has_value();
  for (const WorkerJobs::End& end : jobs_.take_ends()) {
    if (has_begun_ && !is_dismissing_) supply_.hear(end);
  }
  return std::exchange(events_, {});
}

void PoolExecutor::post_statuses() {
  is_post_due_ = false;
  std::string text = encode(jobs_.statuses());
  if (text != posted_) post_worker_statuses(jobs_.folder(), posted_ = std::move(text));
}

ExecutorNews PoolExecutor::take_news() {
  ExecutorNews news = std::exchange(news_, {});
  ExecutorNews of_jobs = jobs_.queue().take_news();
  std::ranges::move(of_jobs.warnings, std::back_inserter(news.warnings));
  if (of_jobs.refusal) news.refusal = std::move(of_jobs.refusal);
  const bool is_first = backlog_.size() > 0 && jobs_.all().empty() && news.warnings.empty();
  news.is_sending = of_jobs.is_sending || is_first;
  return news;
}

// What workers report.

void PoolExecutor::opened(WorkerLink& worker) {
  const Capacity& capacity = worker.capacity();
  hosts_.add(worker.host(), capacity.cards);
  if (!worker.plan().is_adopted) hosts_[worker.host()].capacity = capacity;
  for (const Card& card : capacity.cards)
    worker.rate_card(card.id, hosts_.health_of_card(worker.host(), card.id));
  cpus_ = 0;
  for (const auto& [id, other] : jobs_.all()) cpus_ += other.capacity().cpus.value_or(0);
  if (!has_begun_ || worker.is_leaving() || ++told_of_workers_ > kMostWorkersNamed) return;
  std::vector<std::string> parts = {count_of(capacity.cpus.value_or(0), "CPU")};
  if (!capacity.cards.empty()) parts.push_back(count_of(std::ssize(capacity.cards), "GPU"));
  if (const auto& lease = worker.lease())
    parts.push_back(format_duration(std::chrono::round<std::chrono::seconds>(lease->length)));
  context_.observer.note(fmt::format(
      "{} has {}{}", worker.name(), join(parts, ", "),
      told_of_workers_ == kMostWorkersNamed ? "; 'muster status' shows any further ones" : ""));
}

void PoolExecutor::started(const WorkerLink& worker, TaskId task, AttemptStarted start) {
  start.host = worker.host();
  start.job = jobs_.job_of(worker.plan().id);
  events_.push_back({task, std::move(start)});
}

void PoolExecutor::released(const WorkerLink& worker, const HeldTask& held, Event::What what) {
  at_workers_.erase(held.task);
  has_changed_ = true;
  if (auto* end = std::get_if<AttemptEnded>(&what)) {
    review_end(worker, held, end->outcome);
    comebacks_.count_interrupted(held.task, end->outcome);
  } else if (auto& returned = std::get<Returned>(what); !held.stop) {
    if (held.kind) placer_.note_setback(*held.kind);
    if (!returned.reason.empty()) comebacks_.count_unstarted(held.task, false, returned);
  }
  events_.push_back({held.task, std::move(what)});
}

void PoolExecutor::review_end(const WorkerLink& worker, const HeldTask& held, Outcome& outcome) {
  const Duration time = outcome.time_since(held.started);
  const bool has_succeeded = outcome.ending == Ending::kExited && outcome.exit_code == 0;
  if (has_succeeded) hosts_[worker.host()].lost_workers = 0;
  if (held.kind)
    has_succeeded ? placer_.note_success(*held.kind, time) : placer_.note_setback(*held.kind);
  if (outcome.ending != Ending::kPreempted || !worker.is_out_of_time() || place_.is_allocation)
    return;
  if (held.kind) placer_.note_cut(*held.kind, time);
  if (!held.has_whole_time) return;
  outcome.ending = Ending::kTimedOut;
  outcome.reason = fmt::format(
      "timed out: it takes longer than a worker's {}; give it 'checkpoint', or workers more time",
      format_duration(std::chrono::round<std::chrono::seconds>(time)));
}

void PoolExecutor::rate_card(const std::string& id, CardHealth health) {
  if (!hosts_.rate(id, health)) return;
  has_changed_ = true;
  const size_t slash = id.find('/');
  for (auto& [number, worker] : jobs_.all()) {
    if (slash != kNowhere && worker.host() == id.substr(0, slash))
      worker.rate_card(id.substr(slash + 1), health);
  }
}

// Ending.

void PoolExecutor::dismiss_workers() {
  if (has_let_go_) return;
  is_dismissing_ = true;
  for (auto& [id, worker] : jobs_.all()) {
    if (worker.tasks().empty()) jobs_.dismiss(worker);
  }
}

bool PoolExecutor::is_busy() const {
  const auto is_dismissed = [](const auto& entry) { return entry.second.tasks().empty(); };
  return !has_let_go_ && (jobs_.queue().is_busy() ||
                          (is_dismissing_ && std::ranges::any_of(jobs_.all(), is_dismissed)));
}

void PoolExecutor::tidy() {
  if (events_.empty()) jobs_.remove_leftovers();
}

void PoolExecutor::let_go() {
  for (Line* line : backlog_.lines()) {
    while (!line->tasks.empty())
      events_.push_back({backlog_.pop(*line).mail.job_task.task(), Returned()});
  }
  if (!keeps_tasks() || std::exchange(has_let_go_, true)) return;
  jobs_.send_mail();
  jobs_.queue().let_go();
}

std::vector<std::string> PoolExecutor::rehearse(const std::vector<Assignment>& assignments) {
  placer_.begin({.most_tasks = most_tasks_});
  for (const Assignment& assignment : assignments) {
    const Campaign& campaign = context_.campaign;
    if (backlog_.size_of(campaign.kind_of(campaign.tasks[assignment.task])) < 64 * kLeastBacklog)
      add_to_backlog(assignment);
  }
  ClusterExecutor& queue = jobs_.queue();
  std::vector<JobTask> stand_ins = supply_.rehearse();
  std::vector<std::string> texts;
  for (const Submission& submission :
       queue.plan_submissions(std::move(stand_ins), queue.link().limits.value_or(SiteLimits()))) {
    texts.push_back(
        fmt::format("# {} for step {}\n{}", count_of(std::ssize(submission.jobs), "worker"),
                    submission.sample().step, queue.link().cluster->describe(submission)));
  }
  return texts;
}

}  // namespace muster
