// Tasks as a run folder remembers them, which needs no campaign file.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/digest.h"
#include "model/command.h"
#include "model/metric_spec.h"
#include "model/params.h"
#include "model/progress.h"
#include "model/resources.h"

namespace muster {

struct MetricValue {
  std::string name;
  double value = 0;
};

struct MetricValues {
  std::vector<MetricValue> found;
  std::vector<std::string> problems;  // Why others are missing, where more can be said.
  uint64_t specs = 0;                 // digest_of() the specs that they were read by.

  std::optional<double> find(std::string_view name) const {
    for (const MetricValue& metric : found) {
      if (metric.name == name) return metric.value;
    }
    return std::nullopt;
  }
};

struct KindRecord {
  Request request;
  int retries = 0;
  std::vector<MetricSpec> metrics;
  std::string waits_for;  // Why its ready tasks do not start, when the runner last looked.
};

struct TaskRecord {
  TaskId id = 0;
  std::string step;
  Params params;
  Key first_key;  // Its identity when it was made. A parameter with `was` gives it another.
  std::string folder;
  uint64_t kind = 0;
  uint64_t fingerprint = 0;
  bool removed = false;  // The campaign no longer has it.
  Progress progress;
  std::string reason;

  // Of the latest attempt in its present folder.
  std::optional<AttemptStarted> start;
  std::optional<Outcome> outcome;
  std::optional<MetricValues> metrics;

  std::optional<Command> command;  // Only where it was asked for.

  bool is_stale() const {
    return !removed && has_succeeded(progress.state) && progress.fingerprint != fingerprint;
  }

  // As apply(), and keeps the reason and the latest attempt in step.
  bool take(const Event& event, int retries);

  // How long the latest attempt took, or has taken by `now`.
  std::optional<Duration> duration(Timestamp now) const;
};

}  // namespace muster
