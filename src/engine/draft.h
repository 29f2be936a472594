// A launch before anything of it is stored: the campaign's tasks, and then the plan for them.
#pragma once

#include <memory>

#include "engine/plan/plan.h"
#include "engine/run/open_run.h"

namespace muster {

// Both steps throw InputError if `diagnostics` has or gains mistakes, and neither writes anything.
class Draft {
 public:
  Draft(TaskSource& from, const RunFolder& folder, Diagnostics& diagnostics);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  // `run` is null for a new run. Only for a run of format 1 does this change its store.
  void make_plan(OpenRun* run, const LaunchOptions& options, RunObserver& observer,
                 Diagnostics& diagnostics);

  TaskSource& source;
  Campaign campaign;
  FollowedCheckpoints checkpoints;
  Searches searches;

  // From make_plan() on.
  RunRecord earlier;
  Timestamp began;
  Plan plan;
  CodeGuard& code() { return *code_; }

 private:
  std::unique_ptr<CodeGuard> code_;
};

}  // namespace muster
