// How much each parameter has to do with the differences between a search's trials.
#pragma once

#include <span>
#include <vector>

#include "search/sampler.h"

namespace muster::search {

// A share for each dimension, which add up to 1. Empty if the trials are too few to tell, or if
// their settings do not predict their losses.
//
// They are the total Sobol indices of a model of the loss over the whole space, scaled to that sum.
// Trials that were cut short count by their rank, after the finished ones. Failed and stale ones
// do not count.
std::vector<double> importances(std::span<const Dimension> dimensions,
                                std::span<const Trial> trials);

}  // namespace muster::search
