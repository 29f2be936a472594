// The new tasks of a large campaign, which are stored while the first ones run already.
//
// They are stored in their order, so after a crash the next launch gives the others the same ids.
#pragma once

#include "engine/plan/fingerprint.h"
#include "engine/run/launched.h"

namespace muster {

// As the store has it for a task that is pending. Empty for any other.
std::string waiting_reason(const Dependencies& dependencies, const Campaign& campaign,
                           TaskIndex index);

class UnstoredTasks : private Launched {
 public:
  explicit UnstoredTasks(const Launched& launched)
      : Launched(launched), next_(postponed.first), committed_(next_) {}

  bool are_left() const { return next_ < postponed.end; }

  void store_some();             // For a moment's time.
  void store(TaskIndex index);   // Before its progress changes.
  void commit(TaskIndex index);  // Before it starts, since a journal names a task by its id.

 private:
  TaskIndex next_;
  TaskIndex committed_;
  FileDigests inputs_;
};

}  // namespace muster
