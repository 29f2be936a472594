// Halving among the trials of a search, where each trial has a task for each of its seeds.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "base/digest.h"
#include "model/pipeline.h"

namespace muster {

// Of `count` that have reached a rung, how many go on.
int64_t survivors_of(size_t count, const Halving& halving);

// A trial goes on or is cut as a whole. Two trials are compared by their means over the seeds with
// which both have reached a rung, since one fold may be easier than another.
class TrialHalving {
 public:
  struct Seat {
    int64_t trial = 0;
    Key seed;
  };
  struct Defeat {
    size_t rung = 0;
    double mean = 0;
    int64_t survivors = 0;
    size_t rivals = 0;  // The trial itself among them.
  };

  TrialHalving(Halving halving, Goal goal) : halving_(std::move(halving)), goal_(goal) {}

  void reach(const Seat& seat, size_t rung, double value);  // Rungs must come in order.
  void forget(const Seat& seat);

  // Its latest rung is judged again and again, and any that it has rushed through once. The last
  // trial that is left at a rung is never defeated there.
  std::optional<Defeat> judge(int64_t trial);

  void cut(int64_t trial) { trials_[trial].is_cut = true; }
  bool is_cut(int64_t trial) const { return trials_.contains(trial) && trials_.at(trial).is_cut; }

 private:
  using BySeed = std::map<Key, double>;
  struct Trial {
    std::vector<BySeed> rungs;
    size_t rungs_passed = 0;
    bool is_cut = false;
  };

  std::optional<Defeat> judge_at(const Trial& trial, size_t rung) const;

  Halving halving_;
  Goal goal_;
  std::map<int64_t, Trial> trials_;
};

}  // namespace muster
