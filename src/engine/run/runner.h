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
  explicit Runner(const Launched& launched);
  // From here on Ctrl-C ends the process, which may yet wait for its output to be read.
  ~Runner();

  // Throws FatalError when it cannot go on. Running tasks then stay with their executors.
  RunEnd run_to_end();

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
  void interrupt();
  void leave_queues();
  [[noreturn]] void leave_full_disk(const std::string& message);
  RunEnd verdict() const;

  os::Signals signals_;
  os::FolderWatch request_watch_;
  Instant next_request_look_;
  Executors& executors_;
  Lifecycle lifecycle_;

  std::map<uint64_t, std::string> waits_;  // By the id of their kind.
  bool has_handed_over_ = false;
  bool has_lost_place_ = false;
  std::optional<Instant> leave_at_;  // After a second Ctrl-C, whether or not the tasks have ended.
};

}  // namespace muster
