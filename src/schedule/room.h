// The arithmetic of what fits.
#pragma once

#include <optional>
#include <vector>

#include "model/campaign.h"
#include "model/resources.h"

namespace muster {

enum class Shortage {
  kStepLimit,  // max_parallel
  kTaskLimit,  // -j
  kCpus,
  kMemory,
  kSolitude,   // It is exclusive, and other tasks run.
  kExclusive,  // An exclusive task runs.
};

// A capacity, and what is taken of it.
class Room {
 public:
  // `step_limits` has an entry for every step.
  Room(const Capacity& capacity, const std::vector<std::optional<int>>& step_limits);

  // What keeps such a task out. Nothing if it fits.
  std::optional<Shortage> shortage(const Kind& kind) const;

  // Need not fit: adopted tasks may have been given more than there now is, and room is set aside
  // for a task before it is free.
  void take(StepIndex step, const Request& request);
  void give_back(StepIndex step, const Request& request);

  // Whether no task of any kind could fit.
  bool is_full() const;

 private:
  struct StepUse {
    std::optional<int> limit;
    int tasks = 0;
  };

  void add(StepIndex step, const Request& request, int sign);

  Capacity capacity_;
  std::vector<StepUse> steps_;
  int tasks_ = 0;
  int exclusive_tasks_ = 0;
  int64_t cpus_ = 0;
  Bytes memory_;
};

}  // namespace muster
