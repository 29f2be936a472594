// One search: its trials so far, the best of them, and whether it is to go on.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/search_standing.h"
#include "search/trials/score.h"

namespace muster::search {

class Study {
 public:
  struct Entry {
    int64_t number = 0;
    Params setting;
    Score score;
  };

  enum class Course : uint8_t {
    kGoesOn,
    kWaits,  // No trial has given the metric, and the running ones are to show whether any can.
    kHasAllTrials,
    kReachedTarget,
    kUsedUp,
    kLacksMetric,
  };

  // `rule` must outlive this. `split` has the values of the rule's `split_by`.
  Study(const Rule& rule, Params split) : rule_(&rule), split_(std::move(split)) {}

  void add(Entry trial);  // With a higher number than all before it.
  void rescore(int64_t number, Score score);
  void drop(int64_t number);

  const Params& split() const { return split_; }
  const std::vector<Entry>& trials() const { return trials_; }
  const Entry* best() const { return best_ ? &trials_[*best_] : nullptr; }
  // Of the trials that are not stale.
  int64_t count(Score::Fate fate) const { return counts_[static_cast<size_t>(fate)]; }

  Course course() const;
  bool draws_more() const { return course() <= Course::kWaits; }
  int64_t trials_to_come() const { return draws_more() ? rule_->samples - std::ssize(trials_) : 0; }

  bool lacks_metric() const;  // It is over, and no trial has given the metric.

  std::string title() const;  // "search", or "search for model=small".
  SearchStanding standing() const;

 private:
  size_t place_of(int64_t number) const;
  void find_best();
  std::string progress_text() const;
  std::string best_text() const;
  void tally(const Score& score, int by);
  void offer(size_t place);

  const Rule* rule_;
  Params split_;
  std::vector<Entry> trials_;
  std::optional<size_t> best_;
  std::array<int64_t, static_cast<size_t>(Score::Fate::kCancelled) + 1> counts_{};
  int64_t stale_ = 0;
  int64_t with_values_ = 0;
};

}  // namespace muster::search
