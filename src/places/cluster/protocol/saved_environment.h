// Carries the submitting shell's variables to a job, through a file that only the user can read.
#pragma once

#include <string>
#include <string_view>

#include "places/cluster/protocol/submission.h"

namespace muster {

void save_environment(const std::string& folder, bool (*stays_behind)(std::string_view name));

// What the cluster has set for this process wins, except for PATH and HOME.
void restore_environment(const SubmissionFolder& folder);

}  // namespace muster
