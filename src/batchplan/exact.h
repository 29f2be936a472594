// The plan with the least spread of epochs that breaks no limit.
#pragma once

#include <optional>
#include <vector>

#include "batchplan/effort.h"
#include "batchplan/plan.h"

namespace muster::batchplan {

struct Answer {
  std::optional<Plan> plan;
  bool gave_up = false;  // There is no plan here, but one may exist.
};

// On the request's nodes, or else on the fewest that reach its spread. Among equals it gives the
// smallest batch. After about `steps` of work it makes do with what it has.
//
// A dataset can be capped by hand only with `max_gpus`, and not all of them can.
Answer plan_exactly(const Request& request, int64_t steps = kUsualSteps);

struct Neighbour {
  int64_t nodes;
  Answer answer;
};

// What the same request gives on up to two nodes fewer and more than `plan`, which is among them.
std::vector<Neighbour> neighbours_of(const Request& request, const Plan& plan);

}  // namespace muster::batchplan
