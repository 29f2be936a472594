#include "worker/host.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/filesystem.h"
#include "os/path.h"
#include "os/ports.h"
#include "worker/supervisor/supervisor.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

// The kernel reports a closed file a moment before it releases that file's lock.
constexpr Duration kSecondLook = 50ms;
constexpr Duration kUnwatchedInterval = 500ms;
constexpr Duration kWatchedInterval = 10s;

}  // namespace

std::vector<Event> HostExecutor::recover(const JournalOffsets& known) {
  is_on_network_ = os::is_on_network(folder_);
  std::vector<Event> events;
  for (JournalReader& journal : open_journals(folder_)) {
    supervisors_.push_back(std::make_unique<SupervisorLink>(std::move(journal), is_on_network_));
    supervisors_.back()->recover(known, events);
  }
  sort_by_attempt(events);
  return events;
}

void HostExecutor::adopt(const TaskRecord& task) {
  const AttemptStarted start = task.start.value_or(AttemptStarted{.serial = task.progress.serial});
  auto supervisor = std::ranges::find_if(supervisors_, [&](const auto& candidate) {
    return candidate->journal().name() == start.supervisor && !candidate->task();
  });
  if (supervisor == supervisors_.end()) {
    supervisor = supervisors_.insert(
        supervisor,
        std::make_unique<SupervisorLink>(JournalReader(folder_, start.supervisor), is_on_network_));
  }
  (*supervisor)->adopt(task.id, start.serial);
  hold(task.id, std::nullopt, start);
  if (!watch_) watch_.emplace(folder_);
  next_look_ = Instant();
}

void HostExecutor::begin() {
  gpus_.tell_notes();
  for (TaskIndex index = 0; index < campaign_.tasks.size() && !holders_.empty(); ++index) {
    const auto holder = holders_.find(campaign_.tasks[index].id);
    if (holder == holders_.end()) continue;
    auto& [known_index, start] = holder->second;
    known_index = index;
    gpus_.claim(index, start, os::join_path(folder_, start.supervisor), true);
  }
}

std::optional<Event::What> HostExecutor::submit(const Assignment& assignment) {
  Allocation allocation = assignment.allocation;
  if (allocation.request.ports > 0) allocation.first_port = choose_ports(assignment);
  Order order = assignment.make_order(0, allocation);
  gpus_.add_variables(assignment.task, order.start.allocation, order.command.env);
  threads_.add_variables(order, allocation.cpu_share);
  order.start.allocation.cpu_share = order.threads == Threads::kShare ? allocation.cpu_share : 0;
  order.start.at = os::wall_clock();
  assignment.record(order);
  if (adapt_) adapt_(order);

  SupervisorLink* busy = assignment.behind ? supervisor_of(*assignment.behind) : nullptr;
  SupervisorLink& supervisor = busy != nullptr ? *busy : free_supervisor();
  order.start.supervisor = supervisor.journal().name();
  order.start.host = os::Host::here().name;
  hold(order.task, assignment.task, order.start);
  gpus_.claim(assignment.task, order.start, supervisor.journal().path(), false);
  order.start.at = os::wall_clock();  // Recording and a new supervisor are not the task's time.
  supervisor.start(order);
  if (busy != nullptr) return std::nullopt;
  return std::move(order.start);
}

std::optional<size_t> HostExecutor::short_queue_length(TaskId running) const {
  const SupervisorLink* supervisor = supervisor_of(running);
  return supervisor != nullptr ? supervisor->short_queue_length() : std::nullopt;
}

SupervisorLink& HostExecutor::free_supervisor() {
  const auto idle = std::ranges::find_if(supervisors_, &SupervisorLink::takes_orders);
  return idle != supervisors_.end()
             ? **idle
             : *supervisors_.emplace_back(SupervisorLink::create(program_, folder_));
}

SupervisorLink* HostExecutor::supervisor_of(TaskId running) const {
  const auto found = std::ranges::find(supervisors_, running, &SupervisorLink::task);
  return found != supervisors_.end() ? found->get() : nullptr;
}

// A port that was given to a task is taken, even while that task has not bound it.
int HostExecutor::choose_ports(const Assignment& assignment) const {
  const int count = assignment.allocation.request.ports;
  const auto is_given = [&](int port) {
    return std::ranges::any_of(holders_, [&](const auto& holder) {
      const Allocation& held = holder.second.start.allocation;
      return port >= held.first_port && port < held.first_port + held.request.ports;
    });
  };
  for (const int first : assignment.first_ports) {
    int port = first;
    while (port < first + count && !is_given(port) && !os::is_bound(port)) ++port;
    if (port == first + count) return first;
  }
  const auto first =
      assignment.first_ports.empty() ? os::find_free_ports(count, is_given) : std::nullopt;
  if (!first) throw Error(fmt::format("there are no {} free", count_of(count, "adjacent port")));
  return *first;
}

void HostExecutor::hold(TaskId task, std::optional<TaskIndex> index, const AttemptStarted& start) {
  if (!start.allocation.cards.empty() || start.allocation.request.ports > 0)
    holders_[task] = {index, start};
}

void HostExecutor::stop(TaskId task, Urgency urgency) {
  for (const auto& supervisor : supervisors_) supervisor->stop(task, urgency);
  next_look_ = Instant();
}

void HostExecutor::pass_signal(TaskId task, int signal) {
  if (SupervisorLink* supervisor = supervisor_of(task)) supervisor->tell(kSignalLine, signal);
}

void HostExecutor::extend_time(TaskId task, Duration more) {
  if (SupervisorLink* supervisor = supervisor_of(task)) supervisor->tell(kExtendLine, more.count());
}

void HostExecutor::prepare(os::Poller& poller) {
  // Here and not in collect(), since a decision in between takes a sample of its own.
  if (const auto due = gpus_.next_sample(false); due && os::now() >= *due) gpus_.sample();
  poller.wake_at(gpus_.next_sample(false));
  for (const auto& supervisor : supervisors_) supervisor->prepare(poller);
  if (!watch_ || std::ranges::none_of(supervisors_, &SupervisorLink::needs_watching)) return;
  if (watch_->works()) poller.watch(watch_->fd());
  poller.wake_at(next_look_);
}

std::vector<Event> HostExecutor::collect(const os::Poller& poller) {
  bool look = false;
  if (watch_ && poller.is_ready(watch_->fd())) {
    watch_->drain();
    look = true;
    next_look_ = os::now() + kSecondLook;
  } else if (watch_ && os::now() >= next_look_) {
    look = true;
    next_look_ =
        os::now() + (watch_->works() && !is_on_network_ ? kWatchedInterval : kUnwatchedInterval);
  }
  std::vector<Event> events;
  for (const auto& supervisor : supervisors_) supervisor->collect(poller, look, events);
  for (Event& event : events) {
    auto* end = std::get_if<AttemptEnded>(&event.what);
    const auto holder =
        end != nullptr ? holders_.extract(event.task) : decltype(holders_)::node_type();
    if (const auto index = holder ? holder.mapped().index : std::nullopt)
      gpus_.release(*index, end->outcome);
  }
  return events;
}

JournalOffsets HostExecutor::offsets() const {
  JournalOffsets offsets;
  for (const auto& supervisor : supervisors_)
    offsets[supervisor->journal().name()] = supervisor->offset();
  return offsets;
}

void HostExecutor::tidy() {
  std::erase_if(supervisors_, [](const auto& supervisor) { return supervisor->retire(); });
}

}  // namespace muster
