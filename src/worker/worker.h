// The loop that turns ready tasks into attempts: in a launch, and inside a cluster's job.
//
// A feed says which tasks are ready, and makes their orders. The worker decides which have room.
//
// Between two tasks of a millisecond, the way to the worker and back would leave a CPU idle for a
// good part of the time. So while a kind's tasks are that short, the worker keeps a short queue of
// them behind each that runs. A task in such a queue stays pending until the executor starts it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "schedule/scheduler.h"
#include "worker/executor.h"

namespace muster {

class Worker {
 public:
  class Feed {
   public:
    virtual ~Feed() = default;

    // Completes the assignment and submits it. Gives false if the task is not to start after all,
    // and the worker then forgets the task.
    virtual bool start(Assignment assignment) = 0;
    // Whether start() may be asked before the tasks in front have ended.
    virtual bool allows_short_queue() const { return false; }
  };

  // All arguments must outlive the worker.
  Worker(const Campaign& campaign, const Capacity& capacity, Executor& executor, Feed& feed,
         const Forecast* forecast = nullptr);

  void enqueue(TaskIndex ready);
  void withdraw_if(const std::function<bool(TaskIndex)>& unwanted);
  void adopt(TaskIndex running, const Allocation& held) { scheduler_.adopt(running, held); }
  bool might_fit(const Kind& kind) const { return scheduler_.might_fit(kind); }
  bool is_companion(TaskIndex task) const { return scheduler_.is_companion(task); }
  bool has_open_ended_task() const { return scheduler_.has_open_ended_task(); }
  void close();  // Nothing more starts.
  bool is_closed() const { return is_closed_; }
  bool has_ready_tasks() const { return !is_closed_ && scheduler_.has_ready_tasks(); }

  // The feed passes on each event of a task that has been started or adopted.
  void hear(TaskIndex task, const Event::What& what);

  void reconsider() { decide_at_ = Instant(); }  // The forecast has been revised.
  // Whether anything has changed since the last decision.
  bool is_due() const;
  void prepare(os::Poller& poller) const { poller.wake_at(decide_at_); }

  // Gives why the other ready tasks wait, or nothing if the decision has to be tried again. A
  // closed worker only tells other runs what it still holds, and gives nothing.
  std::optional<std::vector<Wait>> start_what_fits();

 private:
  std::optional<Decisions> decide();
  std::optional<Instant> next_look(const std::vector<Wait>& waits) const;
  void note_pace(TaskIndex task, const Outcome& outcome);
  void fill_short_queues();
  bool queue_behind(TaskIndex running, const AttemptStarted& start);

  const Campaign& campaign_;
  Executor& executor_;
  Feed& feed_;
  RunBoard* board_;
  Scheduler scheduler_;
  std::optional<Instant> decide_at_ = Instant();
  uint64_t intake_changes_ = 0;  // At the last decision.
  bool is_closed_ = false;
  bool is_waited_for_ = false;  // By another run.

  std::map<TaskIndex, AttemptStarted> leaders_;  // Running tasks that others could wait behind.
  std::set<TaskIndex> behind_others_;
  std::map<KindIndex, size_t> quick_successes_;  // Recent ones, by kind.
};

}  // namespace muster
