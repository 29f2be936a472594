// A batch plan with all that is said about it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "batchplan/exact.h"
#include "batchplan/plan.h"

namespace muster {

struct PlanWarning {
  std::string id;  // For programs.
  std::string message;
  std::string hint;
};

struct PlanView {
  batchplan::Request request;
  batchplan::Plan plan;
  std::string method;
  int64_t iters = 0;
  std::vector<batchplan::Neighbour> neighbours{};

  int64_t nodes() const { return plan.total_gpus() / request.gpus_per_node; }
  double epochs(size_t dataset) const;
  double mean_epochs() const;
  double iters_per_100_epochs() const;       // A whole number.
  int64_t first_rank(size_t dataset) const;  // Datasets take consecutive ranks, in their order.

  // The limits that the plan breaks, and what else its user would not expect.
  std::vector<PlanWarning> warnings() const;
};

}  // namespace muster
