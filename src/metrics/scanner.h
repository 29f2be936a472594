// Reads the values of metrics from text, as it arrives.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/metric_spec.h"

namespace muster {

// The compiled form of some metrics. Immutable and cheap to copy, so that many scanners share it.
class MetricPatterns {
 public:
  // Throws TextError for a bad pattern. The caller opens each spec's `file` and reduces the series.
  // The series of a metric that is only counted has a NaN for each match that is not a number.
  explicit MetricPatterns(std::span<const MetricSpec> specs);

 private:
  friend class MetricScanner;
  struct Compiled;

  std::shared_ptr<const Compiled> compiled_;
};

// Scans one stream. The result does not depend on how the stream is cut into pieces, and no more of
// the stream than a bounded tail is kept. Metrics are numbered as the specs were.
class MetricScanner {
 public:
  explicit MetricScanner(MetricPatterns patterns);
  MetricScanner(MetricScanner&&) noexcept;
  MetricScanner& operator=(MetricScanner&&) noexcept;
  ~MetricScanner();

  // Values show in take_series() once their line is complete. A value that a progress bar only
  // redraws is left out.
  void feed(std::string_view bytes);
  // Call when the stream has ended, even in the middle of a line.
  void finish();

  std::vector<double> take_series(size_t metric);  // The values found since the last call.

  // Why a value is missing from the series, such as "matched 'n/a', which is not a number". Empty
  // if none is. The latest such reason is kept.
  const std::string& problem(size_t metric) const;

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace muster
