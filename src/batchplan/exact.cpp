#include "batchplan/exact.h"

#include <algorithm>

#include "batchplan/problem.h"
#include "batchplan/search.h"

namespace muster::batchplan {

Answer plan_exactly(const Request& request, int64_t steps) {
  const Capping capping(request);
  int64_t first = std::max(capping.fewest_nodes(), request.nodes.value_or(1));
  const int64_t last = std::min(capping.most_nodes(), request.nodes.value_or(kMostGpus));
  if (first > last) return {};

  Effort effort(steps);
  std::optional<Fraction> ceiling;
  if (!request.nodes) {
    ceiling = Fraction::just_above(request.spread.value_or(kUsualSpread));
    const int64_t gpus = least_gpus_for(capping.problem_on(last), ceiling->value(), effort);
    first = std::max(first, divide_up(capping.capped_gpus() + gpus, request.gpus_per_node));
  }
  // Tries each count in turn: every GPU must be used, so one more node can make things worse.
  for (int64_t nodes = first; nodes <= last; ++nodes) {
    const Outcome outcome = find_best_split(capping.problem_on(nodes), ceiling, effort);
    if (outcome.split) {
      Plan plan = capping.plan_of(*outcome.split);
      plan.spread_bound = outcome.bound;
      return {plan};
    }
    if (outcome.bound) return {std::nullopt, true};
  }
  return {};
}

std::vector<Neighbour> neighbours_of(const Request& request, const Plan& plan) {
  constexpr int64_t kReach = 2;
  const int64_t chosen = plan.total_gpus() / request.gpus_per_node;
  const int64_t last = std::min(chosen + kReach, kMostGpus / request.gpus_per_node);
  std::vector<Neighbour> neighbours;
  Request other = request;
  for (int64_t nodes = std::max<int64_t>(1, chosen - kReach); nodes <= last; ++nodes) {
    other.nodes = nodes;
    neighbours.push_back(
        {nodes, nodes == chosen ? Answer{plan} : plan_exactly(other, kUsualSteps / 8)});
  }
  return neighbours;
}

}  // namespace muster::batchplan
