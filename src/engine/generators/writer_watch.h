// Decides when to look for the checkpoints of running tasks.
#pragma once

#include <map>
#include <set>

#include "engine/generators/followed_checkpoints.h"
#include "os/events.h"
#include "os/folder_watch.h"
#include "os/throttle.h"

namespace muster {

// The kernel tells of changes on this host. A slow timer covers those made by others.
class WriterWatch {
 public:
  WriterWatch(const Campaign& campaign, FollowedCheckpoints& checkpoints)
      : campaign_(campaign), checkpoints_(checkpoints) {}

  // These ignore a task that nothing follows.
  void started(TaskIndex task);
  void is_being_ended(TaskIndex task);
  void ended(TaskIndex task, const Outcome& outcome);  // Takes a last look.

  void prepare(os::Poller& poller) const;
  void look(const os::Poller& poller);

 private:
  struct Writer {
    WriterState state = WriterState::kRunning;
    Instant next_look;
    os::Throttle looks{10};  // A task that writes many files must not keep the runner busy.
    std::set<int> watches;
  };

  void look_at(TaskIndex task, Writer& writer);

  const Campaign& campaign_;
  FollowedCheckpoints& checkpoints_;
  std::optional<os::FolderWatch> folders_;
  std::map<TaskIndex, Writer> writers_;
};

}  // namespace muster
