#pragma once

#include <cstdint>
#include <functional>

#include "model/campaign.h"

namespace muster {

// The tasks that one decision has placed.
struct Intake {
  int64_t of_kind = 0;
  int64_t in_all = 0;
};

using IntakeLimit = std::function<bool(const Kind& next, const Intake& so_far)>;

}  // namespace muster
