#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "batchplan/plan.h"
#include "cli/common/arguments.h"

namespace muster::cli {

struct PlanOptions {
  std::string file;
  batchplan::Request request;  // Without its datasets.
  std::string method;
  double up_threshold = 0;
  std::optional<int64_t> iters;  // Exactly one of `iters` and `epochs` is set.
  std::optional<double> epochs;
  std::string format;
};

// Throws UsageError or HelpRequest.
PlanOptions parse_plan_options(const Words& words);

}  // namespace muster::cli
