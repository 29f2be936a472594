// Which parameters each step has and sees, and how its tasks meet those of the steps that it needs.
#pragma once

#include <vector>

#include "formats/native/description.h"

namespace muster::native {

struct Link {
  StepIndex step = 0;
  Until until = Until::kDone;
  NameSet shared;        // Tasks that agree on these belong together.
  bool fans_in = false;  // The needed step varies over more than these.

  // After a `pick`: only those count that agree with the winner on these.
  std::optional<NameSet> narrowed;
  bool must_succeed = false;

  std::optional<uint32_t> stands_in_for;  // As in Gate.
};

struct MetricChoice {
  StepIndex step = 0;
  std::string metric;
  Goal goal = Goal::kMin;
};

struct StepOutline {
  NameSet carried;    // The campaign's parameters that its tasks have.
  NameSet visible;    // Those, and the campaign's constants.
  NameSet promoted;   // Derived ones that tell its tasks apart, since it lacks their sources.
  NameSet params;     // All that its tasks have: the carried ones and its own.
  NameSet identity;   // Those of them that make a task's identity.
  NameSet varied;     // Those of them that may differ between tasks.
  NameSet inherited;  // What a follower has from the step that it follows, and `file`.

  std::vector<Link> links;  // Its tasks have a gate for each.
  std::optional<StepIndex> followed;
  std::optional<MetricChoice> pick;
  std::optional<MetricChoice> stop;
  std::map<std::string, Goal> goals;  // Of its metrics that some rule names.
};

struct Outline {
  NameSet constants;  // The campaign's parameters that have one value throughout.
  NameSet experiment_params;
  std::vector<StepOutline> steps;
};

// `description` must be in order. Marks the derived parameters that are late.
Outline make_outline(Description& description, Diagnostics& diagnostics);

}  // namespace muster::native
