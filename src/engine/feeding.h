// Feeding a live run. The runner checks what a second `muster run` asks for without writing, and if
// that is sound, launches it in place of its own launch. It keeps the lock meanwhile, and adopts
// its own tasks as a new runner would.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "engine/feed_answer.h"
#include "store/inbox.h"

namespace muster {

// What a request asks the runner to launch.
struct NextLaunch {
  // Two readings of one description. A source serves one plan, and the check uses one up.
  std::shared_ptr<TaskSource> source;
  std::shared_ptr<TaskSource> source_to_check;
  LaunchOptions options;
  Diagnostics diagnostics;
  std::function<void()> on_accepted;  // May be null.
};

// Throws Error or InputError, which go to whoever has asked.
using ReadRequest = std::function<NextLaunch(const std::string& request)>;

class Feeding : public Runner::Requests {
 public:
  // With a null `read`, the run cannot be fed.
  Feeding(const RunFolder& folder, ReadRequest read) : inbox_(folder), read_(std::move(read)) {}

  std::string inbox_name() const { return read_ ? inbox_.name() : ""; }

  bool is_one_waiting() const override { return inbox_.has_request(); }
  bool accept_one(const Launched& present) override;

  // Once the present launch has ended for an accepted request.
  NextLaunch take_next(const Launched& present);
  // Once a launch is stored. Answers the request that it came from, if any.
  void confirm(const Campaign& campaign, const Plan& plan, const LaunchOptions& options);
  void close(RunEnd end) { inbox_.close(encode(end)); }

 private:
  Inbox inbox_;
  ReadRequest read_;
  NextLaunch next_;
  std::optional<FeedAnswer> answer_;  // From when a request is accepted until it is confirmed.
};

}  // namespace muster
