// What becomes of each task in a launch: from ready to submitted, running and over.
//
// These are the rules. They never wait, and never ask where a task runs.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/run/card_review.h"
#include "engine/run/dispatcher.h"
#include "engine/run/early_stopping.h"
#include "engine/run/forecaster.h"
#include "engine/run/ledger.h"
#include "engine/run/overuse.h"

namespace muster {

class Lifecycle : private Launched, private Worker::Feed {
 public:
  explicit Lifecycle(const Launched& launched);

  // Adopts what is still active, and gives the worker all that is ready.
  void begin();
  void finish();

  const TaskTable& tasks() const { return tasks_; }
  std::optional<TaskIndex> index_of(TaskId id) const { return ledger_.index_of(id); }
  bool has_work() const;
  bool has_unstored_tasks() const { return ledger_.has_unstored(); }
  bool has_lost_work() const { return has_lost_work_; }

  // From now on nothing starts or is skipped, so that the next launch finds those tasks pending.
  void close() { worker_.close(); }
  bool is_closed() const { return worker_.is_closed(); }

  // After `max_failures`, what runs is seen to its end, and only its companions start.
  bool has_too_many_failures() const { return ledger_.is_winding_down(); }

  // Gives why the other ready tasks wait, or nothing if no decision was due.
  std::optional<std::vector<Wait>> start_what_fits();
  bool is_due() const { return worker_.is_due(); }
  void submit_ahead(TaskIndex index, std::vector<Need> needs);

  // Throws DiskFullError, once all events are recorded, if one tells of a full disk.
  void take_events(std::vector<Event> events);

  void stop(TaskIndex index, Urgency urgency);  // An executor must have the task.
  void cancel(const std::vector<TaskIndex>& indices, Urgency urgency);
  void leave(TaskIndex index) { tasks_.set(index, standing::Left{tasks_.executor_of(index)}); }

  // For the work between events, around each wait.
  void prepare(os::Poller& poller);
  void work(const os::Poller& poller);

  // Draws the consequences of all that has happened. Call it before the next decision.
  void settle();

 private:
  void adopt(const TaskRecord& task);
  bool start(Assignment assignment) override;
  bool allows_short_queue() const override;
  bool is_held(TaskIndex index);
  void release_held();
  std::optional<Withdrawn> objection_to(TaskIndex index);

  void take_event(TaskIndex index, Event::What& what);
  void begin_attempt(TaskIndex index, AttemptStarted start);
  void end_attempt(TaskIndex index, AttemptEnded& end);
  void correct_ending(TaskIndex index, const standing::Running& running, Outcome& outcome);
  void take_back(TaskIndex index, Returned returned);
  bool mark_cancelled(TaskIndex index);
  bool is_cancelled(TaskIndex index);

  void revise_forecast();
  void admit_growth();
  void discard(TaskIndex index);
  void retract_doomed();
  void apply_stop_rules();
  int64_t failures_left() const;
  void keep_to_failure_limit();

  Executor& executor_;
  TaskTable tasks_;
  Worker worker_;
  MetricCollector metrics_;
  Ledger ledger_;
  CardReview cards_;
  Dispatcher dispatcher_;
  EarlyStopping stopping_;
  OveruseReporter overuse_;
  Forecaster forecaster_;
  std::vector<std::unique_ptr<Generator>> generators_;

  bool must_commit_ = false;  // Before anything more starts.
  bool has_lost_work_ = false;
  int64_t failures_without_runner_ = 0;
};

}  // namespace muster
