// Reads a task's metrics from its logs and files.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "metrics/formula.h"
#include "metrics/scanner.h"
#include "model/task_record.h"
#include "probe/series_reader.h"

namespace muster {

// Some metrics, compiled, and grouped by where they are read.
struct MetricPlan {
  struct Source {
    std::string file;             // Relative to the task's folder, or absolute.
    std::vector<size_t> metrics;  // Places in `specs`.
    MetricPatterns patterns;
    SeriesReader::Origin origin;
  };

  explicit MetricPlan(std::vector<MetricSpec> metrics);

  std::vector<MetricSpec> specs;
  uint64_t digest;
  bool is_judged;  // Some rule goes by one of the series, so no series is thinned.
  std::vector<Source> sources;
  std::map<size_t, Formula> formulas;  // By the place in `specs`.
};

// Compiles each set of metrics once.
class MetricPlans {
 public:
  std::shared_ptr<const MetricPlan> plan_for(const std::vector<MetricSpec>& metrics);

 private:
  std::map<uint64_t, std::shared_ptr<const MetricPlan>> plans_;
};

// Reads one attempt's metrics piece by piece while it runs, and reads nothing twice. A metric of
// the task's output is taken from stdout.log, or from stderr.log if it does not appear there.
class MetricReader {
 public:
  MetricReader(std::shared_ptr<const MetricPlan> plan, const std::string& dir);

  // Reads about `bytes` more. Gives whether the present end is reached.
  bool advance(size_t bytes);

  // The values so far, from complete lines. A series has every stride()-th value; that of a formula
  // pairs the values of its inputs by their order.
  const std::vector<double>& series(std::string_view name) const { return series(place_of(name)); }
  size_t stride(std::string_view name) const { return stride(place_of(name)); }
  MetricValues values() const;

  // Reads all that is left. Call once the attempt has ended.
  MetricValues finish();

  uint64_t digest() const { return plan_->digest; }

 private:
  bool is_needed(size_t source) const;
  size_t place_of(std::string_view name) const;
  const Tally& tally(size_t metric) const;
  const std::vector<double>& series(size_t metric) const;
  size_t stride(size_t metric) const;
  std::string problem(size_t metric) const;
  void add_found(size_t metric, MetricValues& values) const;
  void add_derived(size_t metric, MetricValues& values) const;

  std::shared_ptr<const MetricPlan> plan_;
  std::vector<SeriesReader> readers_;  // For each of the plan's sources.
  mutable std::map<size_t, std::vector<double>> derived_series_;
};

}  // namespace muster
