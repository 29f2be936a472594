// What tasks ask for, and what they are given.
#pragma once

#include <optional>

#include "base/units.h"

namespace muster {

struct Request {
  int cpus = 1;
  Bytes memory;
  int ports = 0;
  bool exclusive = false;
};

// What one attempt holds while it runs.
struct Allocation {
  Request request;
  int first_port = 0;
};

// What a run may use at once. No value means no limit.
struct Capacity {
  std::optional<int> cpus;
  std::optional<Bytes> memory;
  std::optional<int> tasks;
};

}  // namespace muster
