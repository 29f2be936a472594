// Decides which tasks of one step to stop early, from the series of their metric.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/pipeline.h"
#include "schedule/trial_halving.h"

namespace muster {

// With patience, a trial is stopped once that many values in a row have not beaten its best.
//
// With halving, trials are compared at rungs: after `first` values, after `factor` times as many,
// and so on. A trial goes on while it is among the best 1/factor, rounded up, of all that have
// reached its latest rung. No trial waits for another, and one that was early does not escape those
// that come later.
//
// With either, a trial is stopped once its metric has become NaN. One that has had no number yet,
// as a precision may not at first, is given three values.
class StopDecider {
 public:
  explicit StopDecider(StopRule rule)
      : rule_(std::move(rule)), seated_(rule_.halving.value_or(Halving()), rule_.goal) {}

  // Makes the task one seed of a search's trial, with which halving then judges it. Before its
  // first report.
  void seat(TaskIndex task, TrialHalving::Seat seat) { trials_[task].seat = seat; }
  void note_pruned(TaskIndex task);  // The other seeds of its trial are then of no use.

  void report(TaskIndex trial, double value);
  void forget(TaskIndex trial);  // The trial's series starts over.

  // Why the trial should stop, if it should.
  std::optional<std::string> verdict(TaskIndex trial);

 private:
  struct Trial {
    int64_t count = 0;
    double best = 0;
    int64_t best_at = 0;
    std::vector<double> at_rungs;
    size_t rungs_passed = 0;
    int64_t nans = 0;  // In a row, up to the latest value.
    std::optional<TrialHalving::Seat> seat;
  };

  std::optional<std::string> verdict_alone(Trial& trial);
  std::optional<std::string> verdict_with_seeds(int64_t trial);
  int64_t count_at_rung(size_t rung) const;
  std::vector<double>::iterator place_in(std::vector<double>& rung, double value) const;

  StopRule rule_;
  std::map<TaskIndex, Trial> trials_;
  std::vector<std::vector<double>> rungs_;  // Each sorted, with the best first.
  TrialHalving seated_;
};

}  // namespace muster
