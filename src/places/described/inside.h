// `muster job` in a job of a described cluster.
#pragma once

#include <memory>

#include "places/cluster/protocol/cluster.h"
#include "places/described/job_script.h"

namespace muster::described {

std::unique_ptr<JobSide> enter(const JobSetting& setting, const JobTerms& terms);

// Whether the job last showed life as its time ran out. For a cluster that kills without a word.
bool has_used_its_time(const SubmissionFolder& folder, const std::string& id);

}  // namespace muster::described
