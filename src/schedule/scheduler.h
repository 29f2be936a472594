// Decides which ready tasks start. It sees no clock, file or process.
//
// Tasks take their turn by priority, then in the campaign's order. Later tasks may pass one that
// does not fit, for as long as others would keep it out anyway. From the moment that only tasks
// which passed it are in its way, what it needs is set aside as it comes free. So passing delays a
// task by one round of the passing tasks at most.
#pragma once

#include <compare>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "model/campaign.h"
#include "schedule/room.h"

namespace muster {

// Why the ready tasks of one kind do not start.
struct Wait {
  KindIndex kind = 0;
  Shortage shortage = Shortage::kCpus;
  std::optional<TaskIndex> set_aside_for;  // They would fit, if it were not for this task's turn.

  bool operator==(const Wait&) const = default;
};

struct Placement {
  TaskIndex task = 0;
  Allocation allocation;
};

struct Decisions {
  std::vector<Placement> start;
  std::vector<Wait> waiting;  // In turn. Kinds far down the queue are left out.
};

class Scheduler {
 public:
  // `campaign` must outlive this.
  Scheduler(const Campaign& campaign, const Capacity& capacity);

  // The task is ready, and is neither queued nor holding anything.
  void enqueue(TaskIndex task);
  void withdraw_if(const std::function<bool(TaskIndex)>& unwanted);

  // The task is running already.
  void adopt(TaskIndex task, const Allocation& allocation);
  void release(TaskIndex task);

  // What it starts holds its allocation until release().
  Decisions decide();

 private:
  struct Turn {
    int priority = 0;
    TaskIndex task = 0;

    bool operator<(const Turn& other) const {
      return priority != other.priority ? priority > other.priority : task < other.task;
    }
  };

  struct Running {
    Allocation allocation;
    uint64_t since = 0;  // The decision that started it.
  };

  const Kind& kind_of(TaskIndex task) const { return campaign_.kind_of(campaign_.tasks[task]); }
  Turn turn_of(TaskIndex task) const { return {kind_of(task).priority, task}; }
  void pop(KindIndex kind);
  bool only_passers_block(const Turn& turn);

  const Campaign& campaign_;
  Room room_;
  std::vector<std::vector<TaskIndex>> queues_;  // A min-heap for each kind.
  std::set<Turn> heads_;                        // The first of each queue.
  std::map<Turn, Running> running_;
  uint64_t decision_ = 0;
  std::map<TaskIndex, uint64_t> blocked_since_;  // The first decision that could have let one pass.
};

}  // namespace muster
