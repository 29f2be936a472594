#include "worker/supervisor_link.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <thread>

#include <fmt/core.h>

#include "base/errors.h"
#include "os/filesystem.h"
#include "os/path.h"
#include "os/process.h"
#include "os/token.h"
#include "worker/supervisor/supervisor.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kSettleLimit = 30s;
// A queue must fit in the socket, or a supervisor that hangs would hold up the runner.
constexpr size_t kLargestQueue = 32'000;

// Above the descriptors that a supervisor is given.
os::Fd moved_up(const os::Fd& fd) {
  os::Fd moved(::fcntl(fd.get(), F_DUPFD_CLOEXEC, 5));
  if (!moved) os::throw_errno("start a supervisor");
  return moved;
}

// A runner that has been fed has adopted its own children.
void reap_if_own(const std::optional<JournalHeader>& header) {
  if (!header || !header->host.shares_pids_with(os::Host::here())) return;
  const auto stat = os::stat_of(header->supervisor.pid);
  if (stat && stat->process.started == header->supervisor.started)
    ::waitpid(header->supervisor.pid, nullptr, WNOHANG);
}

void give(std::optional<Event> event, std::vector<Event>& events) {
  if (event) events.push_back(std::move(*event));
}

}  // namespace

std::unique_ptr<SupervisorLink> SupervisorLink::create(const os::OwnProgram& program,
                                                       const std::string& folder) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    os::throw_errno("start a supervisor");
  }
  os::Fd ours(ends[0]);
  const os::Fd theirs = moved_up(os::Fd(ends[1]));

  const std::string token = os::new_token();
  const std::string path = os::join_path(folder, token);
  const os::Fd journal = moved_up(os::open_file(path, O_RDWR | O_CREAT | O_EXCL));
  os::try_lock(journal.get());

  os::Spawn what = program.again({std::string(kSupervisorCommand), path});
  what.descriptors = {-1, -1, -1, theirs.get(), journal.get()};
  what.own_session = true;
  const pid_t pid = os::spawn(what);
  if (pid < 0 ||
      !write_journal_header(journal.get(), os::find_process(pid).value_or(os::Process{pid}))) {
    const int error = errno;
    os::remove_file(path);
    errno = error;
    os::throw_errno("start a supervisor with the journal", path);
  }
  auto supervisor = std::make_unique<SupervisorLink>(JournalReader(folder, token), false);
  supervisor->channel_ = Channel(std::move(ours));
  supervisor->child_ = pid;
  return supervisor;
}

SupervisorLink::~SupervisorLink() {
  if (!attempt_) reap_child();
}

std::optional<TaskId> SupervisorLink::task() const {
  return attempt_ ? std::optional(attempt_->task) : std::nullopt;
}

std::optional<size_t> SupervisorLink::short_queue_length() const {
  size_t bytes = 0;
  for (const Attempt& attempt : queue_) bytes += attempt.order_bytes;
  const bool takes_more =
      channel_.is_open() && attempt_ && !is_queue_closed_ && !stop_ && bytes < kLargestQueue;
  return takes_more ? std::optional(queue_.size()) : std::nullopt;
}

void SupervisorLink::recover(const JournalOffsets& known, std::vector<Event>& events) {
  journal_.skip_as_in(known);
  for (const Instant limit = os::now() + kSettleLimit;;) {
    const Liveness liveness = journal_.liveness(on_network_);
    journal_.read_new(events);
    if (journal_.is_within_attempt() || liveness != Liveness::kAlive) return;
    if (os::now() > limit) {
      throw FatalError(
          fmt::format("a supervisor of the last runner, pid {}, neither works nor ends",
                      journal_.header().value_or(JournalHeader()).supervisor.pid),
          "if it is suspended, let it continue or kill it");
    }
    std::this_thread::sleep_for(1ms);
  }
}

void SupervisorLink::start(const Order& order) {
  const std::string text = encode(order);
  if (attempt_) {
    channel_.post(std::string(kQueuePrefix) + text);
    queue_.push_back({order.task, order.start.serial, text.size()});
    return;
  }
  channel_.post(text);
  channel_.flush();
  attempt_ = {order.task, order.start.serial};
  is_queue_closed_ = false;
}

void SupervisorLink::stop(TaskId task, Urgency urgency) {
  const auto tell = [&](std::string_view word) {
    channel_.post(FieldWriter(word).integer("task", task).line());
    channel_.flush();
  };
  if (std::ranges::find(queue_, task, &Attempt::task) != queue_.end())
    return tell(urgency == Urgency::kRetract ? kRecallLine : kStopLine);
  if (this->task() != task || urgency == Urgency::kRetract) return;
  if (urgency == Urgency::kSave) return tell(kSaveLine);
  stop_ = urgency;
  const bool hurry = urgency == Urgency::kAtOnce;
  const bool is_early = urgency == Urgency::kEarlyStop;
  const auto& header = journal_.header();
  if (sweep_) {
    if (hurry) sweep_->hurry();
  } else if (channel_.is_open()) {
    tell(hurry ? kKillLine : is_early ? kEarlyStopLine : kStopLine);
  } else if (header && header->host.shares_pids_with(os::Host::here())) {
    if (journal_.liveness(on_network_) != Liveness::kAlive) return;
    os::send_signal(header->supervisor, hurry      ? kKillSignal
                                        : is_early ? kEarlyStopSignal
                                                   : kStopSignal);
  } else {
    os::try_open(journal_.path() + std::string(kStopFileSuffix), O_WRONLY | O_CREAT);
  }
}

void SupervisorLink::tell(std::string_view word, int64_t amount) {
  channel_.post(
      FieldWriter(word).integer("task", task().value_or(0)).integer("amount", amount).line());
  channel_.flush();
}

void SupervisorLink::prepare(os::Poller& poller) {
  channel_.flush();
  if (channel_.is_open()) poller.watch(channel_.fd());
  if (sweep_) poller.wake_at(sweep_->next_look());
}

void SupervisorLink::collect(const os::Poller& poller, bool look, std::vector<Event>& events) {
  if (channel_.is_open()) {
    if (poller.is_ready(channel_.fd())) hear_supervisor(events);
    if (channel_.is_open() || !attempt_) return;
    look = true;
  }
  give(sweep_ ? sweep() : attempt_ && look ? look_at_journal() : std::nullopt, events);
}

void SupervisorLink::hear_supervisor(std::vector<Event>& events) {
  channel_.receive();
  while (const auto line = channel_.take_line()) {
    if (line->starts_with(kRefusedLine)) {
      reap_child();
      const int error = FieldReader(*line).get<int>("errno");
      events.push_back(conclude(
          Ending::kNotStarted,
          fmt::format("{}cannot record its start: {}",
                      os::means_no_room(error) ? "the disk is full: " : "", std::strerror(error))));
    } else if (line == kBeganLine) {
      advance_queue(events);
    } else if (line == kDeclinedLine) {
      return_queue(events);
    } else if (line == kEndedLine) {
      has_ended_ = true;
    }
    // While tasks are queued behind the attempt, its end is held back, or its room would be given
    // to another task.
    if (has_ended_ && queue_.empty()) give(find_end(), events);
  }
  if (channel_.is_open()) return;
  reap_child();
  while (advance_queue(events)) continue;  // The journal may be ahead of the channel.
  return_queue(events);
}

bool SupervisorLink::advance_queue(std::vector<Event>& events) {
  if (queue_.empty() || !find_record(queue_.front(), false)) return false;
  give(find_end(), events);
  attempt_ = queue_.front();
  queue_.pop_front();
  give(take_record(*attempt_, false), events);
  return true;
}

void SupervisorLink::return_queue(std::vector<Event>& events) {
  for (const Attempt& attempt : queue_) events.push_back({attempt.task, Returned()});
  queue_.clear();
  is_queue_closed_ = true;
}

std::optional<ptrdiff_t> SupervisorLink::find_record(const Attempt& attempt, bool is_end) {
  const auto is_it = [&](const Record& record) {
    const auto* start = std::get_if<AttemptStarted>(&record.event.what);
    const auto* end = std::get_if<AttemptEnded>(&record.event.what);
    return record.event.task == attempt.task &&
           (is_end ? end != nullptr && end->serial == attempt.serial
                   : start != nullptr && start->serial == attempt.serial);
  };
  if (std::ranges::none_of(unread_, is_it)) {
    journal_.read_new([&](Event event) {
      unread_.push_back({journal_.offset(), std::move(event)});
    });
  }
  const auto found = std::ranges::find_if(unread_, is_it);
  return found != unread_.end() ? std::optional(found - unread_.begin()) : std::nullopt;
}

std::optional<Event> SupervisorLink::take_record(const Attempt& attempt, bool is_end) {
  const auto place = find_record(attempt, is_end);
  if (!place) return std::nullopt;
  Event event = std::move(unread_[*place].event);
  unread_.erase(unread_.begin(), unread_.begin() + *place + 1);
  return event;
}

std::optional<Event> SupervisorLink::find_end() {
  auto end = attempt_ ? take_record(*attempt_, true) : std::nullopt;
  if (!end) return std::nullopt;
  attempt_.reset();
  has_ended_ = false;
  stop_.reset();
  return end;
}

std::optional<Event> SupervisorLink::look_at_journal() {
  const Liveness liveness = child_ != 0 ? Liveness::kDead : journal_.liveness(on_network_);
  if (auto end = find_end()) return end;
  if (liveness == Liveness::kUnknown && stop_ == Urgency::kAbandon) {
    return conclude(Ending::kCancelled, "abandoned without word from its host");
  }
  if (liveness != Liveness::kDead) return std::nullopt;
  if (journal_.is_copy_of_live_one()) {
    return conclude(Ending::kLost, "lost: it ran in the run that this one is a copy of");
  }
  const Attempt attempt = attempt_.value_or(Attempt());
  sweep_.emplace(os::attempt_token(journal_.name(), attempt.task, attempt.serial));
  return sweep();
}

std::optional<Event> SupervisorLink::sweep() {
  if (!sweep_ || !sweep_->advance()) return std::nullopt;
  if (stop_) return conclude(Ending::kCancelled, "cancelled while it ran");
  const auto& header = journal_.header();
  const bool has_restarted = header && header->host.boot != os::Host::here().boot;
  return conclude(Ending::kLost,
                  has_restarted ? "lost: the machine restarted" : "lost: its supervisor died");
}

Event SupervisorLink::conclude(Ending ending, std::string reason) {
  const Attempt attempt = std::exchange(attempt_, std::nullopt).value_or(Attempt());
  sweep_.reset();
  stop_.reset();
  return {attempt.task,
          AttemptEnded{attempt.serial,
                       {.ending = ending, .at = os::wall_clock(), .reason = std::move(reason)}}};
}

bool SupervisorLink::retire() {
  if (attempt_ || !queue_.empty()) return false;
  reap_child();
  // An abandoned supervisor that comes back to life must still find the order to stop.
  if (journal_.liveness(on_network_) == Liveness::kUnknown) return false;
  reap_if_own(journal_.header());
  os::remove_file(journal_.path());
  os::remove_file(journal_.path() + std::string(kStopFileSuffix));
  return true;
}

// Closing the channel ends an idle supervisor.
void SupervisorLink::reap_child() {
  channel_ = Channel();
  if (child_ > 0) ::waitpid(std::exchange(child_, -1), nullptr, WUNTRACED);
}

}  // namespace muster
