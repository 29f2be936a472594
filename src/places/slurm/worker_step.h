// The srun step whose ranks are the workers of an allocation.
#pragma once

#include <string>

#include "places/cluster/protocol/cluster.h"

namespace muster::slurm {

// The settings of each worker's job.
inline constexpr const char* kNodeKey = "node";
inline constexpr const char* kMemoryKey = "mebibytes";
inline constexpr const char* kCardsKey = "cards";
// Is set where the nodes differ in their cards, so that each needs a step of its own.
inline constexpr const char* kStepKey = "step";

inline constexpr const char* kMemoryVariable = "MUSTER_NODE_MEBIBYTES";  // For a rank.

// Whether a variable, as "NAME=value", tells how the allocation lays out its ranks. An srun would
// take that for a wish of its own.
bool is_of_the_layout(const std::string& entry);

std::string step_command(const Submission& submission);
std::string rank_script(const Submission& submission);
// Does not wait. Once srun has ended, the submission's folder has the file "step.exit".
void start_step(const Submission& submission);
JobStatuses exits_in(const SubmissionFolder& folder);  // Of the ranks.

}  // namespace muster::slurm
