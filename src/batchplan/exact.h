// The plan with the least spread of epochs that breaks no limit.
#pragma once

#include <optional>
#include <vector>

#include "batchplan/effort.h"
#include "batchplan/plan.h"

namespace muster::batchplan {

struct Answer {
  std::optional<Plan> plan;
  bool gave_up = false;  // No plan was found, but one may exist.
};

// Plans on the request's nodes, or else on the fewest that reach its spread. Among equal plans it
// gives the smallest batch. After about `steps` of work it gives the best so far.
// A dataset can be capped by hand only with `max_gpus`, and not all datasets can be.
Answer plan_exactly(const Request& request, int64_t steps = kUsualSteps);

struct Neighbour {
  int64_t nodes;
  Answer answer;
};

// The answers to `request` on the nodes of `plan`, and on up to two nodes fewer and more.
std::vector<Neighbour> neighbours_of(const Request& request, const Plan& plan);

}  // namespace muster::batchplan
