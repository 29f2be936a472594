// The run loop: waits, and passes on what it hears from executors, signals and other commands.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "engine/run/lifecycle.h"
#include "os/folder_watch.h"
#include "store/requests.h"

namespace muster {

enum class RunEnd { kSucceeded, kIncomplete, kInterrupted };

class Runner : private Launched {
 public:
  // From further `muster run`s.
  class Requests {
   public:
    virtual ~Requests() = default;
    virtual bool is_one_waiting() const = 0;
    virtual bool accept_one(const Launched& present) = 0;  // If so, `present` must make way.
  };

  Runner(const Launched& launched, Requests& requests);
  // From here on Ctrl-C ends the process, which may yet wait for its output to be read. If the
  // launch has made way for another, Ctrl-C is kept for that one.
  ~Runner();

  // Throws FatalError when it cannot go on. Running tasks then stay with their executors. So they
  // do when it makes way for another launch, and then this gives nothing.
  std::optional<RunEnd> run_to_end();

 private:
  void loop();
  void start_what_fits();
  void publish_waits(const std::vector<Wait>& waits);
  void publish_failure_limit();
  void wait_for_events();
  void hear_news();
  void hand_over();

  void retract_outdated();
  void submit_ahead();

  void obey_requests();
  bool is_between_calls_and_stops() const;
  void make_way_if_fed();
  void hear_signals();
  void interrupt();
  void leave_queues();
  [[noreturn]] void leave_full_disk(const std::string& message);
  RunEnd verdict() const;

  os::Signals signals_;
  os::FolderWatch request_watch_;
  Instant next_request_look_;
  Executors& executors_;
  Lifecycle lifecycle_;
  Requests& requests_;

  std::map<uint64_t, std::string> waits_;  // By the id of their kind.
  bool has_handed_over_ = false;
  bool has_lost_place_ = false;
  std::optional<Instant> feed_waits_since_;
  bool has_made_way_ = false;
  std::optional<Instant> leave_at_;  // After a second Ctrl-C, whether or not the tasks have ended.
};

}  // namespace muster
