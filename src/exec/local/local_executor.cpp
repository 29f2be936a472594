#include "exec/local/local_executor.h"

#include <algorithm>

namespace muster {
namespace {

using namespace std::chrono_literals;

// The kernel reports a closed file a moment before it releases that file's lock.
constexpr Duration kSecondLook = 50ms;
constexpr Duration kUnwatchedInterval = 500ms;
constexpr Duration kWatchedInterval = 10s;

}  // namespace

std::vector<Event> LocalExecutor::recover(const JournalOffsets& known) {
  std::vector<Event> events;
  for (JournalReader& journal : open_journals(folder_)) {
    slots_.push_back(std::make_unique<Slot>(std::move(journal), on_network_));
    slots_.back()->recover(known, events);
  }
  sort_by_attempt(events);
  return events;
}

void LocalExecutor::adopt(const TaskRecord& task) {
  const AttemptStarted start = task.start.value_or(AttemptStarted{.serial = task.progress.serial});
  auto slot = std::ranges::find_if(slots_, [&](const auto& candidate) {
    return candidate->journal().name() == start.supervisor && !candidate->task();
  });
  if (slot == slots_.end()) {
    slot = slots_.insert(
        slot, std::make_unique<Slot>(JournalReader(folder_, start.supervisor), on_network_));
  }
  (*slot)->adopt(task.id, start.serial);
  if (!watch_) watch_.emplace(folder_);
  next_look_ = Instant();
}

std::string LocalExecutor::free_supervisor() {
  auto slot = std::ranges::find_if(slots_, &Slot::takes_orders);
  if (slot == slots_.end()) slot = slots_.insert(slot, Slot::create(program_, folder_));
  return (*slot)->journal().name();
}

std::optional<size_t> LocalExecutor::lineup_length(const std::string& supervisor) const {
  for (const auto& slot : slots_) {
    if (slot->journal().name() == supervisor) return slot->lineup_length();
  }
  return std::nullopt;
}

void LocalExecutor::start(const Order& order) {
  for (const auto& slot : slots_) {
    if (slot->journal().name() == order.start.supervisor) slot->start(order);
  }
}

void LocalExecutor::stop(TaskId task, Urgency urgency) {
  for (const auto& slot : slots_) slot->stop(task, urgency);
  next_look_ = Instant();
}

void LocalExecutor::prepare(os::Poller& poller) {
  for (const auto& slot : slots_) slot->prepare(poller);
  if (!watch_ || std::ranges::none_of(slots_, &Slot::needs_watching)) return;
  if (watch_->works()) poller.watch(watch_->fd());
  poller.wake_at(next_look_);
}

std::vector<Event> LocalExecutor::collect(const os::Poller& poller) {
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
  for (const auto& slot : slots_) slot->collect(poller, look, events);
  return events;
}

JournalOffsets LocalExecutor::offsets() const {
  JournalOffsets offsets;
  for (const auto& slot : slots_) offsets[slot->journal().name()] = slot->offset();
  return offsets;
}

void LocalExecutor::tidy() {
  std::erase_if(slots_, [](const auto& slot) { return slot->retire(); });
}

}  // namespace muster
