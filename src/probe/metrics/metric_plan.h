// Some metrics, compiled, and grouped by where they are read.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "metrics/formula.h"
#include "metrics/scanner.h"
#include "probe/logs/log_files.h"
#include "probe/metrics/series_reader.h"

namespace muster {

struct MetricPlan {
  // A file in which patterns and JSON paths are looked for.
  struct Source {
    std::string file;             // Relative to the task's folder, or absolute.
    std::vector<size_t> metrics;  // Places in `specs`.
    MetricPatterns patterns;
    SeriesReader::Origin origin;
  };

  explicit MetricPlan(std::vector<MetricSpec> metrics);

  size_t place_of(std::string_view name) const;  // Past the end of `specs` for none.

  std::vector<MetricSpec> specs;
  uint64_t digest;
  bool is_judged;              // Some rule goes by one of the series.
  std::vector<bool> is_whole;  // By the place in `specs`: the series must not be thinned.
  std::vector<Source> sources;
  std::map<size_t, Formula> formulas;  // By the place in `specs`.

  std::map<std::string, logs::LogSearch::Where> searches;  // For logged scalars, by `file`.
  std::vector<std::string> whole_logged;                   // The logged names among `is_whole`.
};

// Compiles each set of metrics once.
class MetricPlans {
 public:
  std::shared_ptr<const MetricPlan> plan_for(const std::vector<MetricSpec>& metrics);

 private:
  std::map<uint64_t, std::shared_ptr<const MetricPlan>> plans_;
};

}  // namespace muster
