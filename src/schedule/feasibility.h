// What a run can never provide, however long a task waits.
#pragma once

#include <optional>
#include <string>

#include "model/campaign.h"

namespace muster {

struct Lack {
  std::string setting;  // The key that asks for too much.
  std::string message;  // "it asks for 8 CPUs, and the run has 2"
  std::string hint;
};

std::optional<Lack> lack_for(const Request& request, const Capacity& capacity);

// Whether a task of `judge` could run beside one of `trial` in an otherwise empty run.
bool fit_together(Kind trial, Kind judge, const Campaign& campaign, const Capacity& capacity);

}  // namespace muster
