// Shapes in curves: where the work starts, what keeps rising, and what takes turns.
#pragma once

#include <optional>

#include "advice/curve.h"

namespace muster::advice {

// The period of `util` without its warm-up and a short wind-down.
Period working_period(const Curve& util);

struct Rise {
  double from = 0;
  double to = 0;
  double rate = 0;  // For each unit of time.
};

// Empty unless `curve` rises throughout and does not level off.
std::optional<Rise> steady_rise(const Curve& curve);

struct Alternation {
  double correlation = 0;
  double cycle_seconds = 0;
};

// Empty unless the GPU works while the CPU rests, and the reverse, more than chance would explain.
std::optional<Alternation> alternation(const Curve& cpu, const Curve& util);

}  // namespace muster::advice
