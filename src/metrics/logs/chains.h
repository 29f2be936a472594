// Sorts the logs that have one name into those that continue each other. Private to this module.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "metrics/logs/merge.h"

namespace muster::logs {

struct Link {
  const LogPart* part = nullptr;
  const ScalarLog::Entry* entry = nullptr;
};

// One training's values of one name, in one format.
struct Chain {
  std::string name;   // As it was logged.
  std::string label;  // Tells the chain from others of its name and format. May be empty.
  std::vector<Link> links;
};

// In the order of their formats.
std::vector<Chain> chains_of(std::span<const LogPart> parts);

}  // namespace muster::logs
