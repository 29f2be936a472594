// What is submitted to Ray, and what then runs on the node until Muster takes over.
#pragma once

#include <string>
#include <vector>

#include "places/cluster/protocol/submission.h"

namespace muster::ray {

// The words after `ray`. Throws Error for a setting that makes no sense.
std::vector<std::string> submit_arguments(const Submission& submission, int job);

// For the file job.sh. It takes the job's index.
std::string job_script(const Submission& submission);

}  // namespace muster::ray
