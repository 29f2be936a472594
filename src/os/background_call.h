// Work that can take minutes, such as a call to a cluster, done beside the run loop.
#pragma once

#include <functional>
#include <stop_token>
#include <thread>

#include "os/events.h"

namespace muster::os {

// One piece of work at a time, on a thread of its own.
class BackgroundCall {
 public:
  // A Work returns a Completion, which finish_if_done() runs on the caller's thread.
  using Completion = std::function<void()>;
  using Work = std::function<Completion(const std::stop_token&)>;

  bool is_under_way() const { return thread_.joinable(); }
  void begin(Work work);
  void abandon();

  void prepare(Poller& poller) const;
  void finish_if_done(const Poller& poller);  // Throws what the work threw.

 private:
  Fd done_;
  Completion completion_;
  std::jthread thread_;
};

}  // namespace muster::os
