#pragma once

#include <string>

#include "view/plan/plan_view.h"
#include "view/text/style.h"

namespace muster {

// For reading: a row for each dataset, the totals, and what other numbers of nodes would give.
std::string plan_as_table(const PlanView& view, const Style& style);

}  // namespace muster
