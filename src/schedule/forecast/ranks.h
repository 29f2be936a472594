// The order in which tasks should start, so that no long chain of work is left for the end.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "model/campaign.h"

namespace muster {

// Higher ranks go first. Chains of nearly one length have one rank.
struct Ranks {
  std::vector<uint8_t> of_tasks;
  std::vector<uint8_t> of_steps;  // For tasks that are added later.
};

using SecondsOf = std::function<std::optional<double>(StepIndex, const Params&)>;

// Order matters only toward the end, so with more unfinished tasks than this there are no ranks.
inline constexpr int64_t kMostRanked = 20'000;

// A task of unknown length stays behind those that come before it in the campaign. Tasks keep their
// order within a step where that may be meant: with a stop rule, a search, checkpoints to follow,
// or one task at a time. `cards` is zero where their number is not known.
Ranks rank_by_chains(const Campaign& campaign, int cards, const SecondsOf& seconds_of);

}  // namespace muster
