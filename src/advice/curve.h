// One measured quantity over time, and the statistics that the rules ask of it.
#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "model/trace.h"

namespace muster::advice {

// In seconds; or in samples, for a log without times. By default it covers all of time.
struct Period {
  double from = -std::numeric_limits<double>::infinity();
  double to = std::numeric_limits<double>::infinity();

  double length() const { return to - from; }
};

// A view of samples, which must outlive it. A sample stands for the time since the one before.
// Unknown samples count for nothing, and a statistic is empty where too few are known.
class Curve {
 public:
  Curve() = default;
  // Without times, the samples are taken to be one unit apart.
  Curve(const std::vector<double>& time, const Samples& values);

  Curve during(Period period) const;

  size_t size() const { return last_ - first_; }
  bool is_timed() const { return !time_.empty(); }
  Period period() const;  // Of no length if there are no samples.

  float value(size_t i) const { return values_[first_ + i]; }
  double time(size_t i) const { return time_of(first_ + i); }
  // How long sample `i` counts for: zero if it is unknown, and one step if it follows a break.
  double weight(size_t i) const;
  bool follows_break(size_t i) const;  // In the log.

  size_t known_count() const;
  double known_time() const;  // The sum of the weights.
  std::optional<double> mean() const;
  std::optional<double> peak() const;
  // The means of `count` equal stretches of time, leaving out those of which nothing is known.
  std::vector<double> stretch_means(size_t count) const;

 private:
  double time_of(size_t sample) const;
  double step_before(size_t sample) const;
  double usual_step_at(size_t sample) const;

  std::span<const double> time_;
  std::span<const float> values_;
  size_t first_ = 0;
  size_t last_ = 0;
};

}  // namespace muster::advice
