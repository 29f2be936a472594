// The planner that was published with UniHCP, result for result. It tries one batch after another,
// rounds each dataset's share of it to GPUs and samples, and stops when those fill whole nodes.
#pragma once

#include <variant>

#include "batchplan/plan.h"

namespace muster::batchplan {

constexpr double kUsualUpThreshold = 0.5;

// Why UniHCP's planner gives no plan.
struct Breakdown {
  enum class Kind {
    kNeverEnds,      // Every dataset is capped, and the result fails the planner's test.
    kDividesByZero,  // There is no uncapped dataset to take the mean epochs of.
    kOutOfRange,     // The search goes past kMostGpus, or past 2^53 trials.
  };

  Kind kind;
  Plan last_trial;
};

// A dataset gets one more GPU once its share overfills those that it has by `up_threshold` of one.
// Of the request's limits this reads only `max_gpus`, and the plan may break any of them.
std::variant<Plan, Breakdown> plan_as_unihcp(const Request& request, double up_threshold);

}  // namespace muster::batchplan
