#include "os/events.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

namespace muster::os {
namespace {

Clock* other_clock = nullptr;

sigset_t set_of(const std::vector<int>& signals) {
  sigset_t set;
  ::sigemptyset(&set);
  for (const int signal : signals) ::sigaddset(&set, signal);
  return set;
}

}  // namespace

void use_clock(Clock* clock) { other_clock = clock; }

Instant now() {
  if (other_clock != nullptr) return other_clock->now();
  return std::chrono::time_point_cast<Duration>(std::chrono::steady_clock::now());
}

Timestamp wall_clock() {
  if (other_clock != nullptr) return other_clock->wall_clock();
  return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now());
}

void sleep_for(Duration time) {
  for (const Instant end = now() + time; now() < end;) {
    Poller poller;
    poller.wake_at(end);
    poller.wait();
  }
}

void Poller::wake_at(std::optional<Instant> deadline) {
  if (deadline && (!deadline_ || *deadline < *deadline_)) deadline_ = deadline;
}

void Poller::wait() {
  timespec timeout{};
  const bool is_endless = other_clock == nullptr ? !deadline_ : awaits_work_;
  if (deadline_ && other_clock == nullptr) {
    const int64_t microseconds = std::max(*deadline_ - now(), Duration::zero()).count();
    timeout = {.tv_sec = microseconds / 1'000'000, .tv_nsec = microseconds % 1'000'000 * 1000};
  }
  if (::ppoll(watched_.data(), watched_.size(), is_endless ? nullptr : &timeout, nullptr) < 0 &&
      errno != EINTR) {
    throw_errno("wait for events");
  }
  std::erase_if(watched_, [](const pollfd& entry) { return entry.revents == 0; });
  if (other_clock != nullptr && watched_.empty()) other_clock->sleep_until(deadline_);
}

bool Poller::is_ready(int fd) const {
  return std::ranges::find(watched_, fd, &pollfd::fd) != watched_.end();
}

Signals::Signals(std::initializer_list<int> signals) : numbers_(signals) {
  const sigset_t set = set_of(numbers_);
  ::pthread_sigmask(SIG_BLOCK, &set, nullptr);
  fd_ = Fd(::signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!fd_) throw_errno("watch for signals");
}

std::vector<int> Signals::take() {
  std::array<signalfd_siginfo, 8> received{};
  const ssize_t bytes = ::read(fd_.get(), received.data(), sizeof(received));
  std::vector<int> signals;
  for (size_t i = 0; bytes > 0 && i < bytes / sizeof(signalfd_siginfo); ++i) {
    signals.push_back(static_cast<int>(received[i].ssi_signo));
  }
  return signals;
}

void Signals::exit_at_next() {
  take();
  for (const int signal : numbers_) std::signal(signal, [](int) { ::_exit(128 + SIGINT); });
  const sigset_t set = set_of(numbers_);
  ::pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
}

std::jthread start_thread(std::function<void(std::stop_token)> work) {
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &before);
  std::jthread thread(std::move(work));
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return thread;
}

}  // namespace muster::os
