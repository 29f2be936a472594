// Why a request has no plan, and what to ask for instead.
#pragma once

#include <string>
#include <vector>

#include "batchplan/plan.h"

namespace muster::batchplan {

struct Obstacle {
  std::string reason;  // Names the limit that binds.
  // Changes to the options that give a plan: "--nodes 6", "--batch 80 without --max-gpus".
  std::vector<std::string> remedies;
};

// For a request that the exact method has found to be impossible.
Obstacle find_obstacle(const Request& request);

}  // namespace muster::batchplan
