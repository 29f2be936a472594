// Applies CardFaults to a launch: moves tasks off a card that makes them fail, sets that card
// aside, and gives back what its failures have cost.
#pragma once

#include <map>

#include "engine/run/ledger.h"
#include "schedule/card_faults.h"

namespace muster {

// Does nothing at a queue, where the cluster chooses the cards.
class CardReview : private Launched {
 public:
  // All arguments must outlive this.
  CardReview(const Launched& launched, Executor& executor, Ledger& ledger)
      : Launched(launched), executor_(executor), ledger_(ledger) {}

  void started(TaskIndex task, const Allocation& allocation) { faults_.started(task, allocation); }
  // Call before an attempt's end is recorded. May turn a failure into Ending::kMoved.
  void review(TaskIndex task, const Allocation& allocation, Outcome& outcome);
  // Call for a task whose end says nothing of any card.
  void forget(TaskIndex task) { has_news_ |= faults_.ended_otherwise(task); }
  // Call after either has been recorded, with how many more failures `max_failures` allows.
  void draw_conclusions(int64_t failures_left);

 private:
  void review_failure(TaskIndex task, const Allocation& allocation, Outcome& outcome);
  void act_on(const CardFaults::Blame& blame);
  std::string name_of(const std::vector<std::string>& ids) const;  // "GPU 1", "GPUs 0, 1"

  Executor& executor_;
  Ledger& ledger_;
  CardFaults faults_;
  bool has_news_ = false;
  std::map<TaskIndex, int> owed_retries_;  // To tasks that had not ended when a card was blamed.
};

}  // namespace muster
