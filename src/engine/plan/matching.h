// Finds a campaign's tasks among those that its run already has.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "engine/generators/followed_checkpoints.h"
#include "model/campaign.h"
#include "model/task_record.h"

namespace muster {

struct Matching {
  enum class Row : uint8_t { kNew, kOutdated, kCurrent };
  std::vector<Row> rows;  // For each task, how the store's row compares.

  // The run's tasks that the campaign no longer has.
  std::vector<TaskId> newly_removed;
  StateCounts removed;
  std::set<std::string> added_params;  // With `was` on these, some removed tasks would match.
};

// For a task that has its id. Leaves a folder that it has.
void name_folder(const Campaign& campaign, Task& task);

// Gives every task its id and progress: those that it had, or new ones. Its folder and fingerprint
// are the stored ones, if any.
Matching match_tasks(Campaign& campaign, const ForEachRecord& for_each_record);

// As match_tasks(), with all folders named, after adding the followers' tasks for the checkpoints
// in `records`. With `looks`, also for new checkpoints of writers that are not running.
Matching grow_and_match(Campaign& campaign, FollowedCheckpoints& checkpoints,
                        const CheckpointRecords& records, bool looks,
                        const ForEachRecord& for_each_record);

}  // namespace muster
