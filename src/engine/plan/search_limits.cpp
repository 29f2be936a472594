#include "engine/plan/search_limits.h"

#include <algorithm>

namespace muster {

bool may_draw_trials(const search::Rule& rule, const LaunchOptions& options) {
  return !rule.awaits_results() || std::ranges::all_of(rule.steps, [&](const std::string& step) {
    return options.has_selection_that([&](const Selection& one) { return one.admits_new(step); });
  });
}

// A cluster would start all trials at once, and none would learn from another.
int64_t trials_at_once(const search::Rule& rule, const Campaign& campaign,
                       const Capacity& capacity) {
  constexpr int64_t kLeast = 8;
  constexpr int64_t kRounds = 4;
  if (rule.parallel) return *rule.parallel;
  const auto first = std::ranges::find(campaign.steps, rule.steps.front(), &Step::name);
  return capacity.tasks || first->max_parallel ? rule.samples
                                               : std::max(kLeast, rule.samples / kRounds);
}

}  // namespace muster
