// Feeds the steps' `stop` rules with their metrics.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "engine/generators/followed_checkpoints.h"
#include "engine/run/metric_collector.h"
#include "schedule/stopping.h"
#include "search/trials/rule.h"

namespace muster {

// Nothing is stored: after a crash the same series lead to the same verdicts.
class EarlyStopping {
 public:
  EarlyStopping(const Campaign& campaign, const FollowedCheckpoints& checkpoints,
                const search::Rule& search, MetricCollector& metrics);

  // Takes in what earlier launches have measured.
  void catch_up();

  // A task's own series has grown.
  void read(TaskIndex task, const MetricReader& reader);
  // A task has left the running state, or has been withdrawn.
  void changed(TaskIndex task);
  void read_judges_anew(TaskIndex trial);  // After one of its checkpoints has become void.

  // Whether any verdict may have changed since the last call.
  bool take_news() { return std::exchange(has_news_, false); }
  std::optional<std::string> verdict(TaskIndex task);
  size_t reports_of(TaskIndex task) const { return taken_.contains(task) ? taken_.at(task) : 0; }

 private:
  const StopRule* rule_of(TaskIndex task) const;
  StopDecider& decider_of(TaskIndex task);  // Its step must have a rule.
  void read_judges(TaskIndex trial);

  const Campaign& campaign_;
  const FollowedCheckpoints& checkpoints_;
  const search::Rule& search_;
  MetricCollector& metrics_;
  std::map<std::pair<StepIndex, Key>, StopDecider> deciders_;  // Each search has its own.
  std::map<TaskIndex, size_t> taken_;   // By trial: how many values or checkpoints were taken.
  std::map<TaskIndex, double> latest_;  // By trial: the last value that was taken.
  bool has_news_ = false;
};

}  // namespace muster
