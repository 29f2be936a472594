// Which tasks a running one may need in order ever to end.
//
// A server may run until a task that needs it to have started tells it to stop, or until a later
// one does. A training may run until its follower's score stops it. Such a task is open-ended, and
// the others, with what they need in turn, are its companions. Whatever holds a companion back must
// not wait for that end.
#pragma once

#include <set>
#include <vector>

#include "model/campaign.h"

namespace muster {

// Goes by steps, so it may take a task for a companion that is none.
class Companions {
 public:
  explicit Companions(const Campaign& campaign);

  bool is_open_ended(StepIndex step) const { return !steps_[step].companions.empty(); }
  bool accompanies(StepIndex step, StepIndex open_ended) const {
    return steps_[open_ended].companions.contains(step);
  }
  // The first few kinds among the companions of the step's tasks.
  const std::vector<KindIndex>& kinds_beside(StepIndex step) const { return steps_[step].kinds; }

 private:
  struct OfStep {
    std::set<StepIndex> companions;
    std::vector<KindIndex> kinds;
  };

  std::vector<OfStep> steps_;
};

}  // namespace muster
