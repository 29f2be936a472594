// What `muster clean` prints.
#pragma once

#include <optional>
#include <string>

#include "cli/clean_plan.h"
#include "engine/clean/remover.h"
#include "view/text/style.h"

namespace muster::cli {

// What can go, with the option for each, and what stays. `plan` is that for all that may go.
std::string room_text(const RunFolder& run, const CleanPlan& plan, const Style& style);

// The folders that lose files, and why the rest stays. A long list has only the largest, unless
// `lists_all`.
std::string removals_text(const CleanPlan& plan, bool lists_all, const Style& style);

std::string amount_of(const std::vector<Removal>& removals);  // "3.1 GiB in 12 files"

// `lists_removals` is false if nothing was chosen.
std::string cleaning_json(const RunFolder& run, const CleanPlan& plan, bool lists_removals,
                          const std::optional<Removed>& removed);

}  // namespace muster::cli
