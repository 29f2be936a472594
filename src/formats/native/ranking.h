// A pick among settings, each of which may have several tasks.
#pragma once

#include <vector>

#include "formats/native/outline.h"
#include "schedule/picking.h"

namespace muster::native {

// The tasks that have scored the setting at this rank, from 1, the best of its repeats first. None
// if there are too few settings with a score. The step of `picker` has `picks_by`.
std::vector<TaskIndex> pick_setting(const Campaign& campaign, const Outline& outline,
                                    const Task& picker, const MetricOf& metric_of, size_t rank);

}  // namespace muster::native
