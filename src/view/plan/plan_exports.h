// A batch plan for programs.
#pragma once

#include <string>

#include "view/plan/plan_view.h"

namespace muster {

std::string plan_as_json(const PlanView& view);

// CSV with a row for each dataset, which can be read again as a table of datasets.
std::string plan_as_csv(const PlanView& view);

// The `tasks:` of a UniHCP configuration, with only the keys that the plan decides.
std::string plan_as_unihcp_tasks(const PlanView& view);

// CSV of one row, which is one value of a campaign's `{csv: FILE}` parameter, and so one job.
std::string plan_as_campaign_row(const PlanView& view);

}  // namespace muster
