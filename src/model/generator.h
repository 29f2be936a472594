// Whatever makes more tasks while a run goes on, from what has happened so far.
//
// The engine stores new tasks before they can start. A generator may also keep a ready task from
// starting. Each hook does nothing unless it is overridden.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/campaign.h"

namespace muster {
namespace os {
class Poller;
}

// What a generator reports, besides the steps, gates and tasks that it has added to the campaign.
struct Growth {
  struct Problem {
    std::string message;
    std::string hint;
    bool loses_work = false;  // The launch then does not count as a success.
  };

  std::vector<Membership> joined;     // The older gates that new tasks have joined.
  std::vector<TaskIndex> superseded;  // Tasks that no longer count, whatever they have found.
  std::vector<Problem> problems;
  bool ends_search = false;  // No more trials will come.
};

class Generator {
 public:
  virtual ~Generator() = default;

  // The run is locked, its tasks are stored, and this launch has started none.
  virtual void begin() {}
  virtual void finish() {}

  // New tasks come without ids, and may come without folders.
  virtual Growth take_growth() { return {}; }

  // Asked in this order when a task has room. A reason to hold the task keeps it pending until
  // take_released() names it.
  virtual std::optional<std::string> hold(TaskIndex) { return std::nullopt; }
  virtual std::optional<Withdrawn> objection(TaskIndex) { return std::nullopt; }
  virtual std::vector<FollowedFiles> files_to_link(TaskIndex) { return {}; }

  // Asked while tasks are held: after others have ended, and several times a second.
  virtual std::vector<TaskIndex> take_released() { return {}; }
  // Whether one failure makes hold() hold every task. Then hold() is never asked ahead of time.
  virtual bool holds_all_after_failure() const { return false; }

  // The course of an attempt. review() may correct the outcome before it is recorded.
  virtual void started(TaskIndex) {}
  virtual void stopping(TaskIndex) {}
  virtual void review(TaskIndex, Outcome&) {}
  virtual void attempt_ended(TaskIndex, const Outcome&) {}

  // The task is no longer active, or was withdrawn, and the tasks that need it know so.
  virtual void settled(TaskIndex) {}

  // For work between events: around each of the run loop's waits. The launch lasts while a
  // generator is busy.
  virtual void prepare(os::Poller&) {}
  virtual void work(const os::Poller&) {}
  virtual bool is_busy() const { return false; }
};

}  // namespace muster
