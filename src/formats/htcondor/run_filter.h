// Keeps Muster's own run folders out of `queue ... matching`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/htcondor/submission.h"

namespace muster::htcondor {

// Drops the matches of `pattern` that are runs, lie in one, or hold nothing else. A pattern that
// names such a folder before its first wildcard means it, and loses only the submission's own run.
void drop_runs(std::vector<std::string>& matches, std::string_view pattern,
               const Submission& submission);

}  // namespace muster::htcondor
