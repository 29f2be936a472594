// The values of one metric, in bounded memory however long the log is.
#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "model/metric_spec.h"

namespace muster {

class Tally {
 public:
  static constexpr size_t kMostKept = 1 << 16;

  // A median is exact only if `keeps_all`. The other reductions always are.
  explicit Tally(bool keeps_all) : keeps_all_(keeps_all) {}

  void add(double value);

  size_t count() const { return count_; }
  std::optional<double> reduce(Reduce how) const;

  // Every stride()-th value, from the first.
  const std::vector<double>& kept() const { return kept_; }
  size_t stride() const { return stride_; }

 private:
  bool keeps_all_;
  std::vector<double> kept_;
  size_t stride_ = 1;  // A power of two.

  size_t count_ = 0;
  double last_ = NAN;
  double min_ = NAN;
  double max_ = NAN;
  double sum_ = 0;
  double mean_ = 0;     // Updated by Welford's method, as is squares_.
  double squares_ = 0;  // The sum of the squared distances from the mean.
};

}  // namespace muster
