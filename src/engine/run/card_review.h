// Applies CardFaults to a launch: moves tasks off a card that makes them fail, sets that card
// aside, and gives back what its failures have cost. Among workers, a host is to its tasks without
// cards what a card is to the others.
#pragma once

#include <map>

#include "engine/run/ledger.h"
#include "schedule/card_faults.h"

namespace muster {

// Does nothing where the cluster chooses the cards and hosts.
class CardReview : private Launched {
 public:
  // All arguments must outlive this.
  CardReview(const Launched& launched, Executor& executor, Ledger& ledger)
      : Launched(launched), executor_(executor), ledger_(ledger) {}

  void started(TaskIndex task, const AttemptStarted& start);
  // Call before an attempt's end is recorded. May turn a failure into Ending::kMoved.
  void review(TaskIndex task, const AttemptStarted& start, Outcome& outcome);
  // Call for a task whose end says nothing of any card.
  void forget(TaskIndex task);
  // Call after either has been recorded, with how many more failures `max_failures` allows.
  void draw_conclusions(int64_t failures_left);

 private:
  // The cards, or the hosts.
  struct Suspects {
    bool are_hosts = false;
    CardFaults faults;
    bool has_news = false;
  };
  // What an attempt ran on. `suspects` is null if nothing of it is reviewed.
  struct Ground {
    Suspects* suspects = nullptr;
    Allocation allocation;
  };

  Ground ground_of(const AttemptStarted& start);
  const std::vector<Card>& pool_of(const Suspects& suspects) const;
  void review_failure(TaskIndex task, const Ground& ground, Outcome& outcome);
  void act_on(const Suspects& suspects, const CardFaults::Blame& blame);
  // "GPU 1", "GPUs 0, 1", "node n3"
  std::string name_of(const Suspects& suspects, const std::vector<std::string>& ids) const;

  Executor& executor_;
  Ledger& ledger_;
  Suspects cards_;
  Suspects hosts_{.are_hosts = true};
  std::map<TaskIndex, int> owed_retries_;  // To tasks that had not ended when a card was blamed.
};

}  // namespace muster
