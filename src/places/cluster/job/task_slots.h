// The tasks that a worker holds, as a campaign for its scheduler. A worker may see millions, so a
// place in that campaign is used again.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "model/campaign.h"
#include "places/cluster/protocol/mailbox.h"

namespace muster {

class TaskSlots {
 public:
  struct Slot {
    mail::Task task;
    Instant received;
    bool is_running = false;
    bool was_stopped = false;  // By the runner.
    bool was_asked_to_save = false;

    const Order& order() const { return task.job_task.order(); }
  };

  TaskSlots(const std::string& run_dir, bool may_want_cards);

  const Campaign& campaign() const { return campaign_; }

  // The scheduler goes by the places, so they are counted from the start again only while no task
  // waits. Until then, new tasks may have to stay out.
  bool can_add(bool has_waiting_tasks);
  TaskIndex add(mail::Task task, Instant received);
  void remove(TaskIndex index);

  std::map<TaskIndex, Slot>& all() { return slots_; }
  TaskIndex index_of(TaskId task) const { return by_task_.at(task); }
  std::optional<TaskIndex> find(Ticket ticket) const;

 private:
  Campaign campaign_;
  std::map<TaskIndex, Slot> slots_;
  std::map<TaskId, TaskIndex> by_task_;
  TaskIndex next_ = 0;
};

}  // namespace muster
