#pragma once

#include "engine/plan/plan.h"
#include "engine/run/open_run.h"
#include "schedule/dependencies.h"
#include "schedule/forecast/forecast.h"

namespace muster {

// A launch that has been planned and stored. All of it outlives the run loop.
struct Launched {
  Campaign& campaign;
  TaskSource& source;
  Dependencies& dependencies;
  Forecast& forecast;
  FollowedCheckpoints& checkpoints;
  Searches& searches;
  OpenRun& run;
  CodeGuard& code;
  const LaunchOptions& options;
  RunObserver& observer;
  Postponed postponed;
};

}  // namespace muster
