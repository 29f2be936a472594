// Reads a task's metrics from its logs and files.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "metrics/scanner.h"
#include "model/task_record.h"
#include "os/file.h"

namespace muster {

// Some metrics, compiled, and grouped by where they are read.
struct MetricPlan {
  struct Source {
    std::string file;             // Relative to the task's folder, or absolute.
    std::vector<size_t> metrics;  // Places in `specs`.
    MetricPatterns patterns;
  };

  explicit MetricPlan(std::vector<MetricSpec> metrics);

  std::vector<MetricSpec> specs;
  uint64_t digest;
  std::vector<Source> sources;
};

// Compiles each set of metrics once.
class MetricPlans {
 public:
  std::shared_ptr<const MetricPlan> plan_for(const std::vector<MetricSpec>& metrics);

 private:
  std::map<uint64_t, std::shared_ptr<const MetricPlan>> plans_;
};

// Works in pieces, so that a huge log does not hold up a run. A metric of the task's output is
// taken from stdout.log, or from stderr.log if it does not appear there.
class MetricReader {
 public:
  MetricReader(std::shared_ptr<const MetricPlan> plan, std::string dir);

  // Reads about `bytes` more. Gives whether all is read.
  bool advance(size_t bytes);
  MetricValues finish();

 private:
  void open_source();
  void close_source();

  std::shared_ptr<const MetricPlan> plan_;
  std::string dir_;
  std::vector<std::optional<double>> values_;
  std::vector<std::string> problems_;

  size_t source_ = 0;
  os::Fd file_;
  int64_t offset_ = 0;
  int64_t size_ = 0;
  std::optional<MetricScanner> scanner_;
};

}  // namespace muster
