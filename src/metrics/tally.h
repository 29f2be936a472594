// The values of one metric, in bounded memory however long the log is.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "model/metric_spec.h"

namespace muster {

class Tally {
 public:
  static constexpr size_t kUsuallyKept = 1 << 16;
  static constexpr size_t kAll = SIZE_MAX;

  // `most_kept` must be even, or kAll. A median is exact only while all values are kept. The other
  // reductions always are.
  explicit Tally(size_t most_kept = kUsuallyKept) : most_kept_(most_kept) {}

  // Either all values have an `x`, or none has.
  void add(double value, std::optional<double> x = std::nullopt);
  // Goes on with the values of `later`, each at `shift` past its x.
  void append(const Tally& later, double shift = 0);

  size_t count() const { return count_; }
  std::optional<double> reduce(Reduce how) const;

  // Every stride()-th value, from the first, and the x of each. After append(), only about that.
  const std::vector<double>& kept() const { return kept_; }
  const std::vector<double>& xs() const { return xs_; }
  size_t stride() const { return stride_; }

 private:
  size_t most_kept_;
  std::vector<double> kept_;
  std::vector<double> xs_;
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
