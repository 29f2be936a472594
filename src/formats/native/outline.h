// Which parameters each step has and sees, and how its tasks meet those of the steps that it needs.
#pragma once

#include <vector>

#include "formats/native/description.h"

namespace muster::native {

struct Link {
  StepIndex step = 0;
  Until until = Until::kDone;
  NameSet shared;        // Tasks that agree on these parameters belong together.
  bool fans_in = false;  // The needed step varies over more than `shared`.

  // After a `pick`: only the tasks that agree with the winner on these parameters count.
  std::optional<NameSet> narrowed;
  bool must_succeed = false;

  // As in Gate.
  std::optional<uint32_t> stands_in_for;
  bool awaits_search = false;
};

struct MetricChoice {
  StepIndex step = 0;
  std::string metric;
  Goal goal = Goal::kMin;
};

struct StepOutline {
  NameSet carried;    // The campaign's parameters that the step's tasks have.
  NameSet visible;    // `carried`, and the campaign's constants.
  NameSet promoted;   // Derived parameters that tell tasks apart, as the step lacks their sources.
  NameSet params;     // All of a task's parameters: `carried`, and the step's own.
  NameSet identity;   // The `params` that make a task's identity.
  NameSet varied;     // The `params` that may differ between tasks.
  NameSet inherited;  // What a follower has from the step that it follows, and `file`.
  NameSet drawn;      // The `params` that a search chooses, and those that follow from them.
  bool has_trials = false;  // Each of the step's tasks belongs to one trial.
  ParamList passed;         // What muster.flags stands for. Empty if the step does not use that.

  std::vector<Link> links;  // Each of the step's tasks has a gate for each link.
  std::optional<StepIndex> followed;
  std::optional<MetricChoice> pick;
  // Unless empty, the pick ranks the settings that these parameters make, and not single tasks.
  NameSet picks_by;
  std::optional<MetricChoice> stop;
  std::map<std::string, Goal> goals;  // For the step's metrics that some rule names.
};

struct SearchOutline {
  ParamList params;
  ParamList split_by;
  MetricChoice metric;
  StepIndex writer = 0;          // The metric's step, or the one behind it if that is a follower.
  std::vector<StepIndex> steps;  // As in search::Rule.
};

struct Outline {
  NameSet constants;  // The campaign's parameters that have one value throughout.
  NameSet experiment_params;
  std::vector<StepOutline> steps;
  std::optional<SearchOutline> search;

  const SearchOutline& searched() const { return search.value(); }
  // The step itself, or the first that is not a follower among those that it follows.
  StepIndex writer_behind(StepIndex step) const {
    const auto& followed = steps[step].followed;
    return followed ? writer_behind(*followed) : step;
  }
};

// `description` must have been through put_in_order(). Marks the derived parameters that are late.
Outline make_outline(Description& description, Diagnostics& diagnostics);

}  // namespace muster::native
