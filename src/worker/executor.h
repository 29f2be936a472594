// What every place does with attempts: takes them, reports on them, and stops them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/errors.h"
#include "model/task_record.h"
#include "model/worker_status.h"
#include "os/events.h"
#include "schedule/intake.h"
#include "worker/supervisor/order.h"

namespace muster {

class Forecast;
class RunBoard;

enum class Urgency {
  kGentle,     // A request to save if the task takes one, TERM, a grace period, KILL.
  kEarlyStop,  // TERM, a grace period, KILL; and the attempt counts as a success.
  kAtOnce,     // KILL.
  kAbandon,    // Gentle, but an attempt on another host counts as ended without word from there.
  kRetract,    // A task that has not started is pending again.
  kSave,       // Only the request to save.
};

// A task that another waits for.
struct Need {
  TaskId task = 0;
  bool may_fail = false;
};

// One task, as it is handed to an executor. The functions last until submit() returns.
struct Assignment {
  TaskIndex task = 0;
  Allocation allocation;         // The executor adds the ports.
  std::vector<int> first_ports;  // If any: the only choices for Allocation::first_port.
  std::optional<TaskId> behind;  // The task is to get the room of this one, if that soon succeeds.
  std::vector<Need> needs;       // For a queue: the tasks there that must end first.
  std::optional<Duration> usual_time;  // Ample, as in Forecast.

  // What the campaign says of the task, which is the same in every launch unless that is edited.
  std::function<Order()> preview;
  // `later` is 0 for the next attempt, 1 for its first retry, and so on. Throws Error.
  std::function<Order(uint32_t later, const Allocation& allocation)> make_order;
  // The executor calls this once, with the order as it will run, before anything can start.
  std::function<void(const Order& order)> record;
};

// What an executor has to say besides events.
struct ExecutorNews {
  struct Remark {
    TaskId task = 0;
    std::string job;
    std::string words;
  };
  struct Warning {
    std::string message;
    std::string hint;
  };

  std::vector<Remark> remarks;  // On how tasks stand that the executor still has.
  std::vector<Warning> warnings;
  std::optional<Warning> closure;  // The place has no task, and takes no more in this launch.
  std::optional<Warning> refusal;  // The place takes no tasks at all.
  bool is_sending = false;         // Some tasks would not yet outlive this process.
};

// Making an executor changes no file. Only the first five functions have no default.
class Executor {
 public:
  virtual ~Executor() = default;

  // Gives AttemptStarted or Queued, or nothing for a task that waits behind another; an event then
  // tells whether that task has started or is returned. Throws Error if the task cannot start.
  virtual std::optional<Event::What> submit(const Assignment& assignment) = 0;

  // Watches a task that an earlier launch has left active.
  virtual void adopt(const TaskRecord& task) = 0;

  // Does nothing for a task that is not here.
  virtual void stop(TaskId task, Urgency urgency) = 0;

  // Around each wait. collect() never blocks, and gives what has happened, in order, each event
  // once.
  virtual void prepare(os::Poller& poller) = 0;
  virtual std::vector<Event> collect(const os::Poller& poller) = 0;

  // Room.

  // A queue finds room for its tasks itself.
  virtual bool is_queue() const { return false; }
  virtual bool keeps_tasks() const { return is_queue(); }  // When a launch is interrupted.
  // Whether a queue takes one more task, beyond those that it is about to get.
  virtual bool takes(const Kind&, const Intake& /*so_far*/) const { return true; }
  virtual uint64_t intake_changes() const { return 0; }  // Grows when takes() may allow more.
  // Completes the limits that the user has set.
  virtual void describe(Capacity&) {}
  // How many tasks wait behind the running one. Nothing if no more can.
  virtual std::optional<size_t> short_queue_length(TaskId /*running*/) const {
    return std::nullopt;
  }

  virtual const GpuState& cards() const {
    static const GpuState none;
    return none;
  }
  // Brings cards() up to date, and keeps other runs from choosing cards while the result lives.
  // Nothing while another run is choosing.
  virtual std::optional<os::Fd> lock_cards() { return os::Fd(); }
  // While tasks wait for cards: when cards() may next have changed.
  virtual std::optional<Instant> next_look_at_cards() const { return std::nullopt; }

  // What its tasks have been seen to take of their cards since the last call.
  virtual std::vector<GpuReport> take_gpu_reports() { return {}; }
  // For one that lets tasks wait. `forecast` lasts while any are submitted and collected.
  virtual void consult(const Forecast& /*forecast*/) {}

  // Where a queue's tasks have run, if it chooses that itself. A host is given as a Card with its
  // name for an id, and the id of a card there is "HOST/ID".
  struct RemoteParts {
    std::vector<Card> hosts;
    std::vector<Card> cards;
  };
  virtual const RemoteParts* remote_parts() const { return nullptr; }
  // How a card, or one of those parts, is to be taken from now on.
  virtual void rate_card(const std::string& /*id*/, CardHealth) {}
  // Null unless the room is shared with the user's other runs.
  virtual RunBoard* run_board() { return nullptr; }

  // Taking over a run: recover(), adopt() for each active task, catch_up(), and at last begin().

  // Gives what has happened beyond `known`. After that, no earlier launch's order can still start.
  virtual std::vector<Event> recover(const JournalOffsets& /*known*/) { return {}; }
  // Gives what has become of the adopted tasks, and may wait for that.
  virtual std::vector<Event> catch_up() { return {}; }
  // The campaign's tasks have their ids and are stored.
  virtual void begin() {}
  // For a reader of the run, in place of catch_up(). Changes nothing.
  virtual std::vector<Event> peek() { return {}; }

  // How far into each journal the given events reach. The offsets are stored together with their
  // effects.
  virtual JournalOffsets offsets() const { return {}; }
  // All events that have been given are stored for good, so their files may go.
  virtual void tidy() {}

  // For queues.

  virtual ExecutorNews take_news() { return {}; }
  virtual bool is_busy() const { return false; }  // With calls other than watching its tasks.
  // Whether an adopted task was submitted on other terms than these.
  virtual bool has_other_terms(const Order& /*preview*/, int /*retries*/) const { return false; }
  // For workers, which outlast their tasks.
  virtual std::vector<WorkerStatus> workers() const { return {}; }
  virtual bool has_workers() const { return false; }
  virtual void dismiss_workers() {}  // Those without tasks. Keeps is_busy() until they have gone.
  // Stops dealing with the queue. The next collect() returns the tasks that have not reached it.
  virtual void let_go() {}
  // For a dry run: what would be sent, as text. Throws UsageError.
  virtual std::vector<std::string> rehearse(const std::vector<Assignment>&) { return {}; }
};

}  // namespace muster
