// Waiting for things to happen: descriptors, signals and time.
#pragma once

#include <poll.h>

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "base/units.h"
#include "os/file.h"

namespace muster::os {

Instant now();
Timestamp wall_clock();

void sleep_for(Duration time);

// Stands in for the system's clocks, so that a test can pass hours in no time.
class Clock {
 public:
  virtual ~Clock() = default;
  virtual Instant now() = 0;
  virtual Timestamp wall_clock() = 0;
  // Called in place of a wait in which no descriptor is ready.
  virtual void sleep_until(std::optional<Instant> deadline) = 0;
};

void use_clock(Clock* clock);  // Null restores the system's clocks.

// One wait: say what would end it, wait, then ask what is ready.
class Poller {
 public:
  void watch(int fd) { watched_.push_back({.fd = fd, .events = POLLIN}); }
  // For a thread's word that its work is done. On a test's Clock, that work takes no time.
  void await(int fd) {
    watch(fd);
    awaits_work_ = true;
  }
  void wake_at(std::optional<Instant> deadline);

  void wait();

  // Whether `fd` has something to read, or has been closed at its other end.
  bool is_ready(int fd) const;

 private:
  std::vector<pollfd> watched_;  // After wait(), only the descriptors that are ready.
  std::optional<Instant> deadline_;
  bool awaits_work_ = false;
};

// Turns signals into a descriptor to poll. They stay blocked after this object is destroyed.
class Signals {
 public:
  Signals(std::initializer_list<int> signals);

  int fd() const { return fd_.get(); }
  std::vector<int> take();  // Does not wait.

  // Drops pending signals. The next one makes the process exit with 130, as after a Ctrl-C.
  void exit_at_next();

 private:
  std::vector<int> numbers_;
  Fd fd_;
};

// Starts a thread with all signals blocked, so that they reach the main thread.
std::jthread start_thread(std::function<void(std::stop_token)> work);

}  // namespace muster::os
