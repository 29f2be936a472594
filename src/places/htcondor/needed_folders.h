#pragma once

#include "model/campaign.h"

namespace muster::htcondor {

// Adds to the command's inputs the folders and checkpoints of other tasks that it names, since
// those must travel with a job whose files do.
void add_needed_folders(const Campaign& campaign, const Task& task, Command& command);

}  // namespace muster::htcondor
