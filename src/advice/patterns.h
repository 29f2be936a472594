// Shapes in curves: where the work starts and pauses, what keeps rising, and what takes turns.
#pragma once

#include <optional>

#include "advice/curve.h"

namespace muster::advice {

// The period of `util` without its warm-up and a short wind-down.
Period working_period(const Curve& util);

// The moment by which a program had loaded its libraries.
double end_of_loading(const Curve& libraries_mib);

// The stretches in which a curve stayed at or below a level, for long enough to be no chance.
struct Pauses {
  double time = 0;  // In sum.
  double longest = 0;
  double last = 0;  // The one that lasts to the curve's end, if any.
};
Pauses pauses_in(const Curve& curve, double level);

struct Rise {
  double from = 0;
  double to = 0;
  double rate = 0;  // For each unit of time.
};

// Empty unless `curve` rises throughout and does not level off.
std::optional<Rise> steady_rise(const Curve& curve);

// Of two cards' loads. Zero if either hardly varies.
double correlation_of(const Curve& util, const Curve& other_util);

struct Alternation {
  double correlation = 0;
  double cycle_seconds = 0;
};

// Empty unless the GPU works while the CPU rests, and the reverse, more than chance would explain.
std::optional<Alternation> alternation(const Curve& cpu, const Curve& util);

}  // namespace muster::advice
