// Which tasks may run, given what the others have done.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/campaign.h"

namespace muster {

struct Readiness {
  enum class Verdict { kReady, kWaiting, kDoomed };

  Verdict verdict = Verdict::kReady;
  GateIndex gate = 0;     // The gate that the task waits for, or that will never open.
  TaskIndex culprit = 0;  // The member that keeps that gate shut for good.
};

// A gate goes on without the members that halving has cut short. Gives such a member if the gate
// has no other.
std::optional<TaskIndex> pruned_member(const Campaign& campaign, GateIndex gate);

// A member counts towards a gate once, unless it is taken back. An open gate shuts again only when
// it gets new members, so whoever waits for a follower's tasks must also wait for the end of the
// tasks that it follows. A search that goes on counts as one more member of the gates that await
// it.
class Dependencies {
 public:
  // `campaign` must outlive this.
  explicit Dependencies(const Campaign& campaign);

  Readiness readiness(TaskIndex task) const;

  // Takes in the tasks and gates that were added to the campaign, and the gates that they joined.
  void extend(std::vector<Membership> joined);

  // Call once the campaign is no longer searching. Gives the tasks whose readiness may have
  // changed.
  std::vector<TaskIndex> end_search();

  // Call when a task's progress has changed. Gives the tasks whose readiness may have changed.
  std::vector<TaskIndex> update(TaskIndex task);

  // Whether a task that has not succeeded can become pending again: no gate has opened on its end.
  bool can_take_back(TaskIndex task) const;
  // Call when such a task has become pending. Gives the tasks whose readiness may have changed.
  std::vector<TaskIndex> take_back(TaskIndex task);

 private:
  struct GateState {
    size_t outstanding = 0;
    std::optional<TaskIndex> culprit;
    std::vector<TaskIndex> waiters;
  };
  struct Member : Membership {
    bool counted = false;
  };

  bool awaits_search(GateIndex index) const {
    return campaign_.is_searching && campaign_.gates[index].awaits_search;
  }
  void count_off(GateIndex index, std::vector<TaskIndex>& affected);
  void count_anew(GateIndex index);

  const Campaign& campaign_;
  std::vector<GateState> gates_;
  std::vector<Member> members_;  // Sorted by task.
  TaskIndex known_tasks_ = 0;
};

}  // namespace muster
