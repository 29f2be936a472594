// Where values lie along an axis, and which of them get a tick. Private to this module.
#pragma once

#include <vector>

#include "view/charts/charts.h"

namespace muster::charts {

bool can_show(const Axis& axis, double value);

class Scale {
 public:
  enum class Ends { kRound, kTight };

  // Covers those of `values` that the axis can show.
  Scale(const Axis& axis, const std::vector<double>& values, Ends ends);

  // Where `value` lies: from 0 at the low end to 1 at the high end, and never outside.
  double share(double value) const;
  const std::vector<Tick>& ticks() const { return ticks_; }

 private:
  double stretched(double value) const;
  void tick_evenly(double low, double high, Ends ends);
  void tick_by_factors();

  bool is_log_;
  double low_ = 0;  // As stretched() gives it, as is high_.
  double high_ = 1;
  std::vector<Tick> ticks_;
};

}  // namespace muster::charts
