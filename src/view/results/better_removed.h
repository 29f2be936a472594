// What --best passes over because the campaign no longer has it.
#pragma once

#include <string>
#include <vector>

#include "view/results/options.h"
#include "view/results/results.h"

namespace muster {

struct BetterRemoved {
  std::string sentence;  // "task 3 (lr=0.01), which the campaign no longer has, was better: ..."
  size_t run = 0;        // As in ResultRow.
  std::vector<TaskId> ids;
};

// For each row that --best gives, the removed task, group or trial that was better, if there is
// one. `tasks` has the removed ones too. Throws UsageError as view_of() does.
std::vector<BetterRemoved> better_removed(const Results& tasks, const ResultOptions& options);

}  // namespace muster
