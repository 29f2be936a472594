// What the engine asks of every place where tasks run. How they are started differs from place to
// place.
#pragma once

#include <vector>

#include "model/task_record.h"
#include "os/events.h"

namespace muster {

enum class Urgency {
  kGentle,     // A request to save if the task takes one, TERM, a grace period, KILL.
  kEarlyStop,  // TERM, a grace period, KILL; and the attempt counts as a success.
  kAtOnce,     // KILL.
  kAbandon,    // Gentle, but an attempt on another host counts as ended without word from there.
  kRetract,    // For a task that has not started: it is pending again.
  kSave,       // Only the request to save.
};

class Executor {
 public:
  virtual ~Executor() = default;

  // Watches a task that an earlier runner has left active.
  virtual void adopt(const TaskRecord& task) = 0;
  // Does nothing for a task that is not here.
  virtual void stop(TaskId task, Urgency urgency) = 0;

  // One wait. collect() gives what has happened, in order, and each event once.
  virtual void prepare(os::Poller& poller) = 0;
  virtual std::vector<Event> collect(const os::Poller& poller) = 0;

  // All that it has given is stored for good. Clears away what is no longer needed.
  virtual void tidy() = 0;
};

}  // namespace muster
