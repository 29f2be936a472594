// The default rules. docs/advice.md lists their thresholds.
#pragma once

#include <optional>
#include <vector>

#include "advice/advice.h"
#include "advice/usage.h"

namespace muster::advice {

// cards.cpp: what is wrong with one card, or between cards.
std::vector<Finding> idle_gpus(const Usage& usage);
std::vector<Finding> throttled_gpus(const Usage& usage);
std::vector<Finding> stragglers(const Usage& usage);
std::optional<Finding> memory_imbalance(const Usage& usage);

// bottleneck.cpp: what held the program back.
std::optional<Finding> slow_start(const Usage& usage);
std::optional<Finding> bottleneck(const Usage& usage);  // The one cause that explains most.
// A caveat, where the GPUs were underused but the log has too little to say why.
std::optional<std::string> unexplained_underuse(const Usage& usage);

// footprint.cpp: what the program held, and what it had asked for.
std::vector<Finding> memory_growth(const Usage& usage);
std::optional<Finding> over_requested(const Usage& usage, bool should_judge_cpus);

}  // namespace muster::advice
