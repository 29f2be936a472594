// What Ray's word on a job means for its tasks.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "places/cluster/protocol/cluster.h"
#include "places/ray/job_list.h"

namespace muster::ray {

// A submission's id follows from its name, and Ray takes no id twice.
inline constexpr std::string_view kIdPrefix = "muster-";
std::string submission_id(std::string_view name);
std::string job_id(std::string_view submission_id, int job);

// Begins the line by which a job's entrypoint says what is wrong with its node.
inline constexpr std::string_view kUnfitMark = "muster: this node ";

JobStatus status_of(const std::string& id, const ListedJob& job);

// A job that was sent and is not listed is lost, since Ray forgets none until its head restarts.
Report report_on(const std::vector<Question>& questions, const JobList& jobs);

}  // namespace muster::ray
