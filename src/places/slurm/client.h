// Slurm's commands, called so that nothing in this process's environment changes their answers.
#pragma once

#include <string>
#include <string_view>

#include "os/call.h"

namespace muster::slurm {

inline constexpr size_t kMostIdsInACall = 2000;

// A job's id is NUMBER, NUMBER_INDEX in an array, or NUMBER;CLUSTER at a site with several.
std::string_view number_of(std::string_view id);
std::string cluster_of(std::string_view id);  // Empty for the default one.

os::Answer call(os::Call call, const std::string& cluster = "");

// Both give a row for each job, with '|' between the fields, and times in seconds since 1970.
// `call.argv` holds the options that choose the fields, and for sacct the jobs.
os::Answer list_queue(os::Call call, const std::string& cluster);  // All of the user's jobs.
os::Answer list_accounting(os::Call call, const std::string& cluster);

}  // namespace muster::slurm
