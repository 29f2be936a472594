// The run loop: starts what fits, waits, and records what happened.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "engine/generators/writer_watch.h"
#include "engine/run/dispatcher.h"
#include "engine/run/early_stopping.h"
#include "engine/run/ledger.h"
#include "engine/run/overuse.h"
#include "store/requests.h"

namespace muster {

enum class RunEnd { kSucceeded, kIncomplete, kInterrupted };

// A launch that has been planned and stored. All of it must outlive the runner.
struct Launched {
  Campaign& campaign;
  TaskSource& source;
  Dependencies& dependencies;
  FollowedCheckpoints& checkpoints;
  OpenRun& run;
  CodeGuard& code;
  GpuAllocator& gpus;
  const LaunchOptions& options;
  RunObserver& observer;
};

class Runner : private Launched {
 public:
  explicit Runner(const Launched& launched);
  // From here on Ctrl-C ends the process, which may yet wait for its output to be read.
  ~Runner();

  // Throws FatalError when it cannot go on. Running tasks then stay with their supervisors.
  RunEnd run_to_end();

 private:
  void take_over();
  void loop();
  TaskIndex index_of(TaskId id) const;  // Throws FatalError.
  bool has_work() const;

  void start_what_fits();
  void start(const Placement& placement, std::vector<NeededTask> needs = {});
  bool is_held(TaskIndex index);
  void release_held();
  void publish_waits(const std::vector<Wait>& waits);

  void wait_for_events();
  void take_events(std::vector<Event> events);
  void take_event(TaskIndex index, Event& event);
  void end_attempt(TaskIndex index, AttemptEnded& end);
  void correct_ending(TaskIndex index, const AttemptStarted& start, Outcome& outcome);
  void admit_checkpoints();
  void discard(TaskIndex index);
  void release_checkpoints();
  void settle();

  // In runner_line_up.cpp.
  void line_up();
  bool line_up_behind(TaskIndex running, const AttemptStarted& start);
  void take_lined_up(TaskIndex index, Event& event);
  void note_pace(TaskIndex index, const AttemptStarted& start, const Outcome& outcome);

  // In runner_clusters.cpp.
  void submit_ahead();
  void begin_at_cluster(TaskIndex index, AttemptStarted start);
  void take_back(TaskIndex index, Returned returned);
  void hear_clusters();
  void retract_doomed();
  void retract_outdated();
  void leave_clusters();

  void stop(TaskIndex index, Urgency urgency);
  void interrupt();
  void cancel(const CancelRequest& request);
  [[noreturn]] void leave_full_disk(const std::string& message);
  RunEnd verdict() const;

  os::Signals signals_;
  os::FolderWatch request_watch_;
  Instant next_request_look_;
  Scheduler scheduler_;
  MetricCollector metrics_;
  Ledger ledger_;
  Dispatcher dispatcher_;
  WriterWatch writers_;
  EarlyStopping stopping_;
  OveruseReporter overuse_;

  ActiveAttempts active_;
  std::set<TaskIndex> lined_up_;
  std::map<KindIndex, size_t> quick_successes_;  // Of late.
  std::set<TaskIndex> at_cluster_;               // Whether or not they run.
  std::set<TaskIndex> ahead_;  // Of those, the ones that were submitted before they were ready.
  std::set<TaskIndex> being_cancelled_;
  std::map<TaskIndex, std::string> being_stopped_;  // With the reason.
  std::map<TaskIndex, int> quick_restarts_;
  std::map<uint64_t, std::string> waits_;
  std::set<TaskIndex> held_;  // By the source, or for a copy of their checkpoint.
  Instant next_held_look_;

  std::optional<Instant> decide_at_;  // Set once something has changed since the last decision.
  bool must_commit_ = false;          // Before anything more starts.
  bool has_lost_work_ = false;
  bool has_handed_over_ = false;
  bool has_left_clusters_ = false;
  std::optional<Instant> leave_at_;  // After a second Ctrl-C, whether or not the tasks have ended.
};

}  // namespace muster
