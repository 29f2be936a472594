// Tells a card that makes tasks fail from tasks that fail anyway.
//
// A card is suspected once several tasks in a row have failed on it, or one has with the driver's
// words for a fault, while another card has no such failure. From then on a task that fails there
// is moved, once. A suspected card goes on taking new tasks, so a wrong suspicion leaves no card
// idle.
//
// It is blamed when a task that failed on it has succeeded on another, and chance does not explain
// its failures. The cause may have been the moment, as when a server was down, and not the card. So
// without the driver's words the card is first put on trial, and set aside only if one more task
// fails on it and then succeeds on another.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/resources.h"

namespace muster {

// Covers one launch.
class CardFaults {
 public:
  struct Blame {
    std::string card;         // Its id.
    bool sets_aside = false;  // Otherwise the card is on trial.
    size_t tasks = 0;         // That have failed on it in a row.
    // The tasks that were charged for those failures, and for how many each.
    std::map<TaskIndex, int> charged;
  };

  void started(TaskIndex task, const Allocation& allocation);
  void succeeded(TaskIndex task, const Allocation& allocation);
  // Gives whether the task is to be moved, at no charge.
  bool failed(TaskIndex task, const Allocation& allocation, const std::vector<Card>& pool,
              bool tells_of_fault);
  // The task has ended in a way that says nothing of any card. Gives whether it was being moved.
  bool ended_otherwise(TaskIndex task);
  // What the latest events have shown. Each charge is given once.
  std::vector<Blame> take_blames();

  // While this is false, every card is good. A pool may have thousands to go through.
  bool has_suspects() const { return !suspects_.empty(); }

  // The moved tasks may yet fail for good. Once they are `failures_left`, a suspected card gets no
  // more tasks.
  CardHealth health_of(const std::string& card, int64_t failures_left = INT64_MAX) const;

 private:
  struct Trial {
    std::set<TaskIndex> tried;      // Started on the card since the trial began.
    std::set<TaskIndex> witnesses;  // Those of them that have failed, and are being moved.
  };
  struct Record {
    int64_t successes = 0;
    int64_t failures = 0;
    // Since the card's last success: who has failed there, and was charged how often.
    std::map<TaskIndex, int> failing;
    bool has_told_of_fault = false;
    bool is_blamed = false;  // One of `failing`, or in a trial a witness, has succeeded elsewhere.
    std::optional<Trial> trial;
    bool is_set_aside = false;
  };

  static bool is_suspected(const Record& record);
  bool is_good(const std::string& card) const;
  bool may_move(TaskIndex task, const Allocation& allocation);
  bool has_better_cards(const Allocation& allocation, const std::vector<Card>& pool,
                        bool must_be_tried) const;
  bool is_beyond_chance(const Record& record) const;

  std::map<std::string, Record> records_;  // Of the cards that have had a task.
  std::set<std::string> suspects_;  // Those that have had a failure since their last success.
  std::set<TaskIndex> moved_;
  std::set<TaskIndex> moved_as_witness_;
  std::set<TaskIndex> moving_;  // Moved, and not ended since.
};

}  // namespace muster
