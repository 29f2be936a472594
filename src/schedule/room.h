// The arithmetic of what fits.
#pragma once

#include <optional>
#include <vector>

#include "model/campaign.h"
#include "model/resources.h"
#include "schedule/card_room.h"
#include "schedule/other_runs.h"

namespace muster {

enum class Shortage {
  kStepLimit,  // max_parallel
  kTaskLimit,  // -j
  kCpus,
  kMemory,
  kGpus,
  kSolitude,   // The task is exclusive, and other tasks run.
  kExclusive,  // An exclusive task runs.
  kOtherRun,   // Another run of the user's has the room, or the turn.
  kWorkers,    // The queue's workers have all that they can use for now.
  kJudge,      // The task would leave no room for the follower that feeds its stop rule.
};

struct Fit {
  std::optional<Shortage> shortage;  // What keeps the task out. Nothing if it fits.
  CardPlaces cards;                  // The cards that a task which fits would get.
  bool would_shut_out = false;       // The task would leave no room for another run's companions.
};

// A capacity, and what is taken of it.
class Room {
 public:
  // The arguments must outlive this.
  Room(const Campaign& campaign, const Capacity& capacity, const GpuState& gpus)
      : campaign_(&campaign),
        capacity_(&capacity),
        step_tasks_(campaign.steps.size()),
        cards_(gpus) {}

  Fit fit(const Kind& kind, const CardRoom::Preference& preference = {}) const;

  // The request need not fit: adopted tasks may have been given more than there now is, and room is
  // set aside for a task before it is free.
  void take(StepIndex step, const Request& request, const CardPlaces& cards, Bytes gpu_peak = {});

  bool is_empty() const { return tasks_ == 0; }
  bool is_full() const;  // No task of any kind could fit.
  Amount used() const { return {cpus_, memory_}; }
  const CardRoom& cards() const { return cards_; }

 private:
  std::optional<Shortage> shortage_besides_cards(const Kind& kind) const;
  bool is_solitary(const Request& request) const {
    return request.exclusive && !capacity_->is_queue();
  }

  const Campaign* campaign_;
  const Capacity* capacity_;
  std::vector<int> step_tasks_;
  int tasks_ = 0;
  int exclusive_tasks_ = 0;
  int64_t cpus_ = 0;
  Bytes memory_;
  CardRoom cards_;
};

}  // namespace muster
