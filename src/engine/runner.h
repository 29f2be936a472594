// The run loop: starts what fits, waits, and records what happened.
#pragma once

#include <set>
#include <vector>

#include "engine/dispatcher.h"
#include "engine/overuse.h"
#include "engine/plan.h"
#include "schedule/dependencies.h"
#include "store/requests.h"

namespace muster {

enum class RunEnd { kSucceeded, kIncomplete, kInterrupted };

class Runner {
 public:
  // `campaign` has been planned and stored. All arguments must outlive the runner.
  Runner(Campaign& campaign, Dependencies& dependencies, TaskSource& source, OpenRun& run,
         CodeGuard& code, const LaunchOptions& options, RunObserver& observer);
  // From here on Ctrl-C ends the process, which may yet wait for its output to be read.
  ~Runner();

  // Throws FatalError when it cannot go on. Running tasks then stay with their supervisors.
  RunEnd run();

 private:
  using What = decltype(Event::what);

  void take_over();
  void loop();
  void start_what_fits();
  void publish_waits(const std::vector<Wait>& waits);
  void wait_for_events();
  void end_attempt(TaskIndex index, const AttemptEnded& end);

  // Every change to a task goes through record(), and settle() then draws the consequences.
  void record(TaskIndex index, What what, std::optional<Duration> duration = std::nullopt);
  void settle();
  void consider(TaskIndex index);

  void interrupt();
  void cancel(const CancelRequest& request);
  [[noreturn]] void leave_full_disk(const std::string& message);

  std::optional<TaskIndex> index_of(TaskId id) const;
  RunEnd verdict() const;

  Campaign& campaign_;
  Dependencies& dependencies_;
  OpenRun& run_;
  CodeGuard& code_;
  const LaunchOptions& options_;
  RunObserver& observer_;

  os::Signals signals_;
  os::FolderWatch request_watch_;
  Instant next_request_look_;
  Scheduler scheduler_;
  MetricCollector metrics_;
  Dispatcher dispatcher_;
  OveruseReporter overuse_;

  std::vector<TaskIndex> index_by_id_;
  std::vector<bool> is_queued_;
  std::vector<TaskIndex> unsettled_;
  ActiveAttempts active_;
  std::set<TaskIndex> being_cancelled_;
  std::vector<Wait> waits_;
  bool may_start_more_ = true;  // Something has changed since the scheduler last decided.
  bool is_stopping_ = false;
  std::optional<Instant> leave_at_;  // After a second Ctrl-C, whether or not the tasks have ended.
};

}  // namespace muster
