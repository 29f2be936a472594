// Reads one task's metrics piece by piece while it runs, and makes a value of each series.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "model/task_record.h"
#include "probe/metrics/metric_series.h"

namespace muster {

class MetricReader {
 public:
  // Reductions are exact however few values of a series are kept.
  static constexpr size_t kKeptForValues = 512;

  MetricReader(std::shared_ptr<const MetricPlan> plan, const std::string& dir,
               size_t most_kept = kKeptForValues)
      : series_(std::move(plan), dir, most_kept) {}

  // Reads about `bytes` more. Gives whether the present end is reached.
  bool advance(size_t bytes) { return series_.advance(bytes); }
  void note_end() { series_.note_end(); }  // Lets advance() be sure of the last files.
  // Reads all that is left, of a task that is in `state`.
  MetricValues finish(State state);

  // These go by the complete lines and records so far.
  MetricValues values() const;
  SeriesView series(std::string_view name) const;
  std::vector<std::pair<std::string, SeriesView>> curves() const;  // Of all that is not a count.

 private:
  struct Meaning {
    std::optional<Goal> goal;
    int rank = 0;  // The lower, the more people want to see it.
  };

  const Meaning& meaning_of(const std::string& name) const;
  std::vector<std::pair<std::string, const logs::Series*>> other_logged() const;
  double value_at_best(size_t metric) const;
  void add_found(size_t metric, MetricValues& values) const;
  void add_derived(size_t metric, MetricValues& values) const;

  MetricSeries series_;
  mutable std::map<std::string, Meaning> meanings_;  // By the logged name.
};

}  // namespace muster
