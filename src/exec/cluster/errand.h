// Calls to a cluster's commands. They can take minutes, so they are made beside the run loop.
#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "os/events.h"

namespace muster {

struct Call {
  std::vector<std::string> argv;
  std::vector<std::string> hidden;  // Variables that start so are not passed on.
  Duration patience = std::chrono::seconds(60);
  int held = -1;  // A descriptor that it keeps open, and so a lock that it holds, while it lives.
};

struct Answer {
  std::optional<int> exit_code;  // None if it was killed, or not waited for.
  std::string out;
  std::string err;

  bool is_ok() const { return exit_code == 0; }
  std::string complaint() const;  // On one line.
};

// After a request to stop, the command is left to end by itself.
Answer make_call(const Call& call, const std::stop_token& stop = {});

// One piece of work at a time, on a thread of its own.
class Errand {
 public:
  // The work gives what is then to be done on the caller's thread.
  using Sequel = std::function<void()>;
  using Work = std::function<Sequel(const std::stop_token&)>;

  bool is_under_way() const { return thread_.joinable(); }
  void begin(Work work);
  void abandon();

  void prepare(os::Poller& poller) const;
  void finish_if_done(const os::Poller& poller);  // Throws what the work threw.

 private:
  os::Fd done_;
  Sequel sequel_;
  std::jthread thread_;
};

}  // namespace muster
