// How many CPUs a task may keep busy that does not say how many it needs.
//
// The run's CPUs are divided among as many tasks as will run at once. A step's share never grows
// within a launch, so that the last tasks of a sweep can be compared with the first.
#pragma once

#include <functional>
#include <vector>

#include "model/campaign.h"

namespace muster {

class CpuShares {
 public:
  // Both must outlive this.
  CpuShares(const Campaign& campaign, const Capacity& capacity);

  // For a task that is about to start. `running` gives the kinds of all that run, this one
  // included. Zero if the task has no share, or the machine is unknown.
  int share_of(const Kind& kind, const GpuState& gpus,
               const std::function<std::vector<const Kind*>()>& running);

 private:
  struct OfStep {
    int64_t tasks = 0;  // That this launch set out to run.
    int share = 0;
  };

  int64_t most_at_once(const Kind& kind, const GpuState& gpus) const;

  const Campaign& campaign_;
  const Capacity& capacity_;
  int cpus_;
  std::vector<OfStep> steps_;
};

}  // namespace muster
