// What `muster clean` would remove, for one choice and at one moment.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/results_shared.h"
#include "engine/clean/survey.h"

namespace muster::cli {

struct CleanChoice {
  std::set<Use> uses;
  std::optional<int64_t> keep_best;  // Narrows Use::kOutput.
  std::optional<std::string> metric;
  ResultFlags flags;  // --goal and --seeds.
  Words per;
  bool names_steps = false;  // Then a step without the metric goes by what has come from it.
};

struct CleanPlan {
  Timestamp began;  // Of the run's last launch.
  Survey survey;
  std::vector<std::string> ranking;  // As in Ranking::lines.
};

// Changes no file. Throws UsageError, or InputError if the campaign file has mistakes.
CleanPlan plan_cleaning(const Target& target, const CleanChoice& choice);

}  // namespace muster::cli
