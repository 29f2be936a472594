// The scheduler's reasons, in the words that people see.
#pragma once

#include <string>

#include "model/campaign.h"
#include "schedule/dependencies.h"
#include "schedule/scheduler.h"

namespace muster {

inline constexpr std::string_view kWaitsForWorker = "waiting for room at a worker";

std::string explain(const Wait& wait, const Campaign& campaign, const Capacity& capacity,
                    const GpuState& gpus);

// Empty for a task that is ready.
std::string explain(const Readiness& readiness, const Campaign& campaign);
// Why a task cannot do without `culprit`, which has not succeeded.
std::string explain_need(const Campaign& campaign, const Task& culprit);

}  // namespace muster
