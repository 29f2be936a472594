#include "worker/host.h"

#include <algorithm>

namespace muster {
namespace {

using namespace std::chrono_literals;

// The kernel reports a closed file a moment before it releases that file's lock.
constexpr Duration kSecondLook = 50ms;
constexpr Duration kUnwatchedInterval = 500ms;
constexpr Duration kWatchedInterval = 10s;

}  // namespace

std::vector<Event> HostExecutor::recover(const JournalOffsets& known) {
  std::vector<Event> events;
  for (JournalReader& journal : open_journals(folder_)) {
    supervisors_.push_back(std::make_unique<SupervisorLink>(std::move(journal), on_network_));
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
        std::make_unique<SupervisorLink>(JournalReader(folder_, start.supervisor), on_network_));
  }
  (*supervisor)->adopt(task.id, start.serial);
  if (!watch_) watch_.emplace(folder_);
  next_look_ = Instant();
}

std::string HostExecutor::free_supervisor() {
  auto supervisor = std::ranges::find_if(supervisors_, &SupervisorLink::takes_orders);
  if (supervisor == supervisors_.end())
    supervisor = supervisors_.insert(supervisor, SupervisorLink::create(program_, folder_));
  return (*supervisor)->journal().name();
}

std::optional<size_t> HostExecutor::lineup_length(const std::string& name) const {
  for (const auto& supervisor : supervisors_) {
    if (supervisor->journal().name() == name) return supervisor->lineup_length();
  }
  return std::nullopt;
}

void HostExecutor::start(const Order& order) {
  for (const auto& supervisor : supervisors_) {
    if (supervisor->journal().name() == order.start.supervisor) supervisor->start(order);
  }
}

void HostExecutor::stop(TaskId task, Urgency urgency) {
  for (const auto& supervisor : supervisors_) supervisor->stop(task, urgency);
  next_look_ = Instant();
}

void HostExecutor::prepare(os::Poller& poller) {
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
        os::now() + (watch_->works() && !on_network_ ? kWatchedInterval : kUnwatchedInterval);
  }
  std::vector<Event> events;
  for (const auto& supervisor : supervisors_) supervisor->collect(poller, look, events);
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
