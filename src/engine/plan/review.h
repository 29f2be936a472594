// Keeps the store's record of stale tasks up to date, for readers that do not have the campaign.
#pragma once

#include <string>

#include "model/task_source.h"
#include "probe/code/versions.h"
#include "store/store.h"

namespace muster {

struct StaleResults {
  int64_t count = 0;
  std::string first_reason;
};

// Judges each finished task and stores the verdict. What an origin leaves open, as that of a task
// of format 1 does, is taken to have been as it is now.
StaleResults review_results(Campaign& campaign, TaskSource& source, Store& store);

// Format 1 has the code of its last launch only, so its attempts are taken to have run that.
void presume_code(Store& store, CodeVersions& versions);

}  // namespace muster
