// Foretells a positive quantity of a task, such as its time, from the tasks most like it.
#pragma once

#include <deque>
#include <optional>
#include <unordered_map>
#include <vector>

#include "schedule/forecast/effects.h"

namespace muster {

struct Observation {
  Traits traits;
  double value = 0;
};

struct Prediction {
  double typical = 0;
  // What to allow for. Rare outliers lie beyond it, where making room for all would cost more
  // than running those again.
  double ample = 0;
  double doubt = 1;     // A factor, for parameters with values that no measured task has had.
  size_t alike = 0;     // How many measured tasks agree with this one on all that matters.
  size_t measured = 0;  // In all.
};

class Predictor {
 public:
  // `noise` is the share by which the values of like tasks differ, at least.
  explicit Predictor(double noise) : noise_(noise) {}

  // Each replaces what its launch had of the same task. A value that is not positive is ignored.
  void recall(Observation earlier);
  void add(Observation observation);

  // Predictions change only here. Unless `is_urgent`, an eighth more must have been added since
  // the last time. Gives whether anything was done.
  bool refit(bool is_urgent = false);

  std::optional<Prediction> predict(const Traits& traits) const;

  // For a later launch. Earlier values are scaled to how the same tasks have fared in this one.
  std::vector<Observation> observations() const;

 private:
  // The latest observations of one launch.
  struct Record {
    std::unordered_map<uint64_t, Observation> by_task;
    std::deque<uint64_t> order;
    size_t count = 0;  // Ever added.

    void add(Observation observation);
  };
  // In logarithms, beyond what the effects explain.
  struct Spread {
    double typical = 0;
    double ample = 0;
    size_t count = 0;
  };

  static Spread spread_of(std::vector<double> rests);

  double noise_;
  Record earlier_;
  Record present_;
  size_t fitted_earlier_ = 0;
  size_t fitted_present_ = 0;

  Effects effects_;
  Spread of_all_;
  std::unordered_map<uint64_t, Spread> of_alike_;   // By Effects::likeness().
  std::unordered_map<uint64_t, double> own_rests_;  // By task.
};

}  // namespace muster
