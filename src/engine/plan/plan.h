// Decides what a launch runs: the rules of running a campaign again.
#pragma once

#include <functional>
#include <optional>
#include <set>

#include "engine/generators/followed_checkpoints.h"
#include "engine/generators/searches.h"
#include "engine/plan/code_guard.h"
#include "engine/plan/fingerprint.h"
#include "engine/plan/launch_options.h"
#include "engine/plan/lineage.h"
#include "engine/plan/matching.h"
#include "model/run_observer.h"
#include "model/task_source.h"

namespace muster {

// The run as it is before the launch. The default is that of a new run.
struct History {
  ForEachRecord for_each = [](const VisitRecord&) {};
  std::function<std::optional<TaskRecord>(TaskId)> load = [](TaskId) { return std::nullopt; };
  // Tasks that failed while no runner was there to say so. This launch reports them, and the next
  // runs them again.
  std::set<TaskId> unreported_failures;
  CheckpointRecords checkpoints;
};

// New tasks at the campaign's end that have been checked, but may lack their folders and
// fingerprints.
struct Postponed {
  TaskIndex first = 0;
  TaskIndex end = 0;

  bool has(TaskIndex task) const { return task >= first && task < end; }
};

struct Plan {
  Matching matching;
  Postponed postponed;
  std::vector<TaskId> named;  // By the launch's own selection, if it has one.
  int64_t redone = 0;
  // Followers' tasks that would be redone, if they still had their checkpoints.
  int64_t irreplaceable = 0;
  // Finished tasks that are kept although they have changed, and why the first of them is stale.
  int64_t stale = 0;
  std::string stale_reason;
  bool needs_review = false;  // The store's record of stale tasks may be out of date.
  // Tasks that are current although they ran other code, and the files in which that code differs.
  int64_t with_other_code = 0;
  std::set<std::string> other_code;
};

// Brings the tasks of `campaign` to the state in which the launch begins, and checks each command.
// Stores nothing.
Plan make_plan(Campaign& campaign, TaskSource& source, FollowedCheckpoints& checkpoints,
               Searches& searches, CodeGuard& code, const History& history,
               const LaunchOptions& options, bool is_dry_run, Diagnostics& diagnostics);

// Says what will not be run although the user might expect it.
void announce(const Plan& plan, RunObserver& observer);

void warn_of_stale_tasks(int64_t count, const std::string& first_reason, RunObserver& observer);

// The task as the store would hold it, without its attempts.
TaskRecord record_of(const Campaign& campaign, const Task& task);

}  // namespace muster
