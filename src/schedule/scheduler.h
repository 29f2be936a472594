// Decides which ready tasks start. It sees no clock, file or process.
//
// Tasks take their turn by priority; then those that feed a stop rule; then those that begin the
// longest chains of work; then in the campaign's order. Later tasks may pass one that does not fit,
// for as long as others would keep it out anyway. From the moment that only tasks which passed it
// are in its way, what it needs is set aside as it comes free, and is lent only to tasks that are
// expected to end in time. So passing delays a task by one round of the passing tasks at most.
// Where many like it wait for GPUs, a few more are let pass first. other_runs.h has the rules
// between runs.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "model/campaign.h"
#include "schedule/companions.h"
#include "schedule/cpu_shares.h"
#include "schedule/intake.h"
#include "schedule/ready_queue.h"
#include "schedule/room.h"

namespace muster {

// Why the ready tasks of one kind do not start.
struct Wait {
  KindIndex kind = 0;
  Shortage shortage = Shortage::kCpus;
  // The tasks would fit, but for the room kept for this one.
  std::optional<TaskIndex> set_aside_for;
  std::string other_run;  // The folder of the run that is waited for, if that is the reason.
  TaskIndex first = 0;    // In turn, of those tasks.
  GpuNeed need;           // That task's.
};

struct Placement {
  TaskIndex task = 0;
  Allocation allocation;
};

struct Decisions {
  std::vector<Placement> start;
  std::vector<Wait> waiting;  // In turn. Kinds far down the queue are left out.
};

// The user's runs on this machine, at one moment.
struct MachineView {
  Instant now;
  RunClaim own;  // Without its tasks.
  std::vector<RunClaim> others;
};

// The kind of the follower that feeds the stop rule of `kind`. Null if there is none.
const Kind* judge_of(const Kind& kind, const Campaign& campaign);

class Scheduler {
 public:
  // `campaign`, `capacity` and `forecast`, if there is one, must outlive this.
  Scheduler(const Campaign& campaign, const Capacity& capacity, IntakeLimit takes = nullptr,
            const Forecast* forecast = nullptr);

  // The task is ready, and is neither queued nor holding anything.
  void enqueue(TaskIndex task);
  void withdraw_if(const std::function<bool(TaskIndex)>& unwanted);
  bool has_ready_tasks() const { return !ready_.heads().empty(); }
  bool has_ready_gpu_tasks() const;

  // The task is running already.
  void adopt(TaskIndex task, const Allocation& allocation);
  void release(TaskIndex task);
  bool is_companion(TaskIndex task) const;  // Of a running task.
  bool has_open_ended_task() const;

  // Whether the run's own running tasks leave room for one more of this kind. What only the cards'
  // readings could tell counts as room.
  bool might_fit(const Kind& kind) const;

  // A task that is placed holds its allocation until release().
  Decisions decide(const GpuState& gpus, const MachineView& machine = {});

  // Adds to `own` what the run holds, and what it waited for at the last decision.
  RunClaim claim(RunClaim own, const GpuState& gpus) const;
  // As CpuShares::share_of(), for a task that has been placed.
  int cpu_share(TaskIndex task, const GpuState& gpus);

  // Takes from the queue the task that would get the room of `running` if that succeeded now, where
  // this is certain. The successor holds nothing until it is adopted.
  std::optional<TaskIndex> take_successor_of(TaskIndex running);

 private:
  struct Running {
    Allocation allocation;
    uint64_t number = 0;  // How many tasks started before this one.
    Instant since;
  };
  using RunningFilter = std::function<bool(TaskIndex, const Running&)>;
  struct Gap;
  struct Round;

  const Kind& kind_of(TaskIndex task) const { return campaign_.kind_of(campaign_.tasks[task]); }
  Kind sized_kind_of(TaskIndex task) const;  // Only its step, and its request with its need.
  void follow_forecast();
  Decisions place(const GpuState& gpus, const RunClaim& own, const OtherRuns& others);
  Fit fit_in(const Room& room, const Turn& turn, const Kind& kind, Round& round) const;
  void start(TaskIndex head, TaskIndex task, const Fit& fit, Round& round);
  void make_wait(const Turn& turn, const Kind& kind, const Fit& fit, Round& round);
  bool ends_within(TaskIndex task, Duration length) const;
  bool fill_gap(TaskIndex head, Round& round);
  std::optional<Gap> gap_before(TaskIndex task, const GpuState& gpus) const;
  Request charged(TaskIndex task, const Running& running, const GpuState& gpus) const;
  Room room_with(const GpuState& gpus, const RunningFilter& counts) const;
  Room room_without_passers(const Turn& turn, const GpuState& gpus) const;
  size_t whole_cards_wanted() const;
  Fit fit_beside_judge(const Kind& kind, const Room& open, const GpuState& gpus) const;
  bool must_take_failing_cards(const Kind& kind, const GpuState& gpus) const;
  bool spares_companions(const Kind& kind, const Fit& fit, const GpuState& gpus,
                         const RunClaim& own, const OtherRuns& others) const;
  void add_companions(StepIndex step, const GpuState& gpus, RunClaim& own) const;
  std::set<StepIndex> claimed_steps() const;  // Of the tasks that run, or wait for other runs.
  bool runs_any(const std::function<bool(StepIndex)>& counts) const;
  bool is_running(StepIndex step) const { return running_by_step_[step] > 0; }
  bool is_first_companion(const Turn& turn) const;
  bool outranks_others(const Turn& turn) const;
  bool can_put_off_draining(const Turn& turn, const GpuState& gpus) const;
  bool joins_running_task(const Turn& turn) const;
  Amount awaited_by(const Turn& turn, const RunClaim& own) const;
  Instant wanted_since(TaskIndex task) const;
  void note_wanted(const std::vector<Wait>& waits, const GpuState& gpus, const RunClaim& own);

  const Campaign& campaign_;
  const Capacity& capacity_;
  IntakeLimit takes_;
  const Forecast* forecast_;
  ReadyQueue ready_;
  std::map<TaskIndex, Running> running_;
  std::vector<int64_t> running_by_step_;
  uint64_t starts_ = 0;
  std::map<TaskIndex, uint64_t> blocked_since_;  // starts_ when the task first had to wait.
  CpuShares cpu_shares_;
  Companions companions_;

  Instant now_;  // Of the last decision.
  Instant last_start_;
  std::vector<std::pair<TaskIndex, WantedRoom>> wanted_;
};

}  // namespace muster
