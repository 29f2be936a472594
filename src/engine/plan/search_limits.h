// What a launch's options mean for a search.
#pragma once

#include "engine/plan/launch_options.h"
#include "model/campaign.h"
#include "search/trials/rule.h"

namespace muster {

// Whether a launch with this selection would run a new trial up to its metric.
bool may_draw_trials(const search::Rule& rule, const LaunchOptions& options);

// How many trials of one search may be unfinished at once, room permitting.
int64_t trials_at_once(const search::Rule& rule, const Campaign& campaign,
                       const Capacity& capacity);

}  // namespace muster
