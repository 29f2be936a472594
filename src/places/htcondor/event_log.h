// HTCondor's event log, as the statuses of the jobs of one cluster.
#pragma once

#include <string_view>

#include "places/cluster/protocol/cluster.h"

namespace muster::htcondor {

// Takes the whole events from the start of `text`, and leaves the rest.
void take_events(std::string_view& text, JobStatuses& statuses);

JobStatus held_status(int code, std::string_view reason);

}  // namespace muster::htcondor
