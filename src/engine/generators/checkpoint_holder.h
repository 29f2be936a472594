// Holds checkpoints as they were written, for as long as a task may need them.
//
// A writer that still runs may remove a checkpoint, or write over it. Hard links survive a removal,
// and are made at once. To survive overwriting they then give way to a copy, which is made beside
// the run loop and shares the data where the file system can.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "model/campaign.h"
#include "model/task_source.h"
#include "os/background_call.h"
#include "os/throttle.h"
#include "probe/held_place.h"

namespace muster {

class CheckpointHolder {
 public:
  explicit CheckpointHolder(Campaign& campaign) : campaign_(campaign) {}

  void adopt(CheckpointIndex index);  // Finds what an earlier launch has held.
  // Begins to hold the checkpoint, if its rule calls for that. `source` may go once this returns.
  void hold(CheckpointIndex index, const std::string& source);

  bool is_copying(CheckpointIndex index) const { return copying_.contains(index); }
  bool is_busy() const { return !copying_.empty(); }
  bool has_own_copy(CheckpointIndex index) const;  // One that the writer cannot change.
  void prepare(os::Poller& poller) const;
  void work(const os::Poller& poller);

  void refresh(CheckpointIndex index) const;  // Updates the files around a held copy.
  void deliver_additions(CheckpointIndex index);
  // Where the files lie that could not be put beside their checkpoints, since the last call.
  std::vector<std::string> take_undelivered() { return std::exchange(undelivered_, {}); }
  void release_unneeded(const MetricLookup& metric);
  void clear_away();  // Removes the folders of checkpoints that are held no more.

 private:
  std::string folder_of(CheckpointIndex index) const;
  void copy_next();
  HeldPlace place_of(CheckpointIndex index) const;
  bool is_needed(CheckpointIndex index, const std::map<TaskIndex, std::set<StepIndex>>& needers,
                 bool may_be_open, const MetricLookup& metric) const;
  bool is_linked_to(CheckpointIndex index) const;
  bool is_beaten(CheckpointIndex index, const PickRule& pick, const MetricLookup& metric) const;

  Campaign& campaign_;
  std::set<CheckpointIndex> held_;
  std::set<CheckpointIndex> copying_;  // The first is being copied, and the others wait.
  std::vector<std::string> undelivered_;
  os::Throttle exchange_{100, std::chrono::milliseconds(100)};
  os::BackgroundCall call_;
};

}  // namespace muster
