// Finds out from measured tasks which parameters bear on a quantity, and how.
//
// Beyond a fixed part, the quantity is taken to be a product of effects: powers of numbers, and
// factors for single values. Effects are added for as long as one explains enough. They are fitted
// by medians, so that an odd task moves none.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "schedule/forecast/traits.h"

namespace muster {

struct Measured {
  const Traits* traits = nullptr;
  double value = 0;  // Positive.
};

class Effects {
 public:
  Effects() = default;
  // `noise` is by how much the logarithms of like tasks differ, at least.
  Effects(std::span<const Measured> tasks, double noise);

  double log_for(const Traits& traits) const;
  // How much more than that it may be, for values beyond those that were measured.
  double log_of_doubt(const Traits& traits) const;
  // The same for tasks that agree on all parameters that bear on the quantity.
  uint64_t likeness(const Traits& traits) const;

 private:
  struct Level {
    std::optional<double> number;
    double offset = 0;
  };
  struct Effect {
    uint64_t name = 0;
    bool is_power = false;
    double power = 0;
    double shift = 0;  // Makes the numbers positive.
    double least = 0;  // Of the numbers' logarithms.
    double most = 0;
    std::map<uint64_t, Level> levels;  // By value. Empty for a power.

    double position_of(const Trait& trait) const;
    double log_for(const Trait& trait) const;
  };
  class Fitter;

  double log_beyond_fixed(const Traits& traits) const;
  double misfit_to(std::span<const Measured> tasks, double noise) const;

  double fixed_ = 0;
  double base_ = 0;
  std::vector<Effect> effects_;
  std::vector<Trait> constants_;  // What all measured tasks had.
};

double median_of(std::vector<double> values);  // The lower one of two. There must be some.

}  // namespace muster
