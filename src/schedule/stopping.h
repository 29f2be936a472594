// Decides which tasks of one step to stop early, from the series of their metric.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/pipeline.h"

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
  explicit StopDecider(StopRule rule) : rule_(std::move(rule)) {}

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
  };

  int64_t count_at_rung(size_t rung) const;
  std::vector<double>::iterator place_in(std::vector<double>& rung, double value) const;

  StopRule rule_;
  std::map<TaskIndex, Trial> trials_;
  std::vector<std::vector<double>> rungs_;  // Each sorted, with the best first.
};

}  // namespace muster
