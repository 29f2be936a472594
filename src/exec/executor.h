// What the engine asks of a place where tasks run.
#pragma once

#include <string>
#include <vector>

#include "exec/order.h"
#include "model/task_record.h"
#include "os/events.h"

namespace muster {

enum class Urgency {
  kGentle,     // A request to save if the task takes one, TERM, a grace period, KILL.
  kEarlyStop,  // TERM, a grace period, KILL; and the attempt counts as a success.
  kAtOnce,     // KILL.
  kAbandon,    // Gentle, but an attempt on another host counts as ended without word from there.
};

class Executor {
 public:
  virtual ~Executor() = default;

  // Call first. Gives what has happened beyond `known`, in order. After that, nothing that an
  // earlier runner ordered can still start.
  virtual std::vector<Event> recover(const JournalOffsets& known) = 0;
  // Watches an attempt that had not ended by then.
  virtual void adopt(TaskId task, const AttemptStarted& start) = 0;

  // The name of a supervisor that is ready for an order, which is also its tasks' token.
  virtual std::string free_supervisor() = 0;
  // The order names that supervisor.
  virtual void start(const Order& order) = 0;
  virtual void stop(TaskId task, Urgency urgency) = 0;

  // One wait. collect() gives the attempts that have ended, each of them once.
  virtual void prepare(os::Poller& poller) = 0;
  virtual std::vector<Event> collect(const os::Poller& poller) = 0;

  // How far the events that it has given reach. To be stored together with their effects.
  virtual JournalOffsets offsets() const = 0;

  // All that it has given is stored for good. Ends idle supervisors, and removes spent journals.
  virtual void tidy() = 0;
};

}  // namespace muster
