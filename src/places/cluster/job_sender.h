// Gets tasks into a cluster's queue.
//
// Tasks are gathered into a batch. The store is told of the batch before its folders are written,
// and those are written before anything is submitted, so a later launch finds all that may exist.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "os/background_call.h"
#include "os/own_program.h"
#include "places/cluster/job_tracker.h"
#include "places/cluster/outbox.h"

namespace muster {

class JobSender {
 public:
  JobSender(ClusterLink& link, JobTracker& tracker) : link_(link), tracker_(tracker) {}

  std::string add(JobTask job_task);  // Gives the name of its batch.
  // Gives false unless the task was still being gathered.
  bool withdraw(TaskId task) { return gathered_.erase(task) > 0; }
  void note_adopted(TaskId task, JobPlace place);
  void give_back_unsent();
  Batch new_batch(std::string name, std::string program) const;  // With no tasks yet.

  void seal_batch_if_due();
  os::BackgroundCall::Work take_due_call();  // Null if none is due.
  std::optional<Instant> next_call() const;
  // Finds out whether a submission that had no clear answer has reached the queue.
  void settle_doubt(const Report& report);

  bool has_unsent() const { return !gathered_.empty() || !outbox_.empty(); }
  bool is_delayed() const { return is_delayed_; }  // The cluster takes no more for now.
  bool is_calling() const { return is_calling_; }
  // Set once the cluster has refused the first submission.
  const std::optional<ExecutorNews::Warning>& refusal() const { return refusal_; }

 private:
  bool may_send() const { return !outbox_.empty() && !outbox_.doubt(); }
  bool lacks_limits() const { return link_.wants_limits || (!gathered_.empty() && !link_.limits); }
  SubmissionWatch& first_in_outbox() { return tracker_.watch_of(outbox_.first().name); }
  int jobs_at_cluster() const;
  os::BackgroundCall::Work learn_limits();
  os::BackgroundCall::Work send();
  void take_receipt(const Receipt& receipt, Outbox::Portion portion);
  void accept(const std::string& id, Outbox::Portion portion);
  void delay(const std::string& words);
  void give_up();
  void take_refusals(const PackedBatch& packed);

  ClusterLink& link_;
  JobTracker& tracker_;
  Bundler bundler_;
  os::OwnProgram own_program_;
  std::string program_;  // The path of the copy of own_program_.

  std::string batch_;
  std::map<TaskId, JobTask> gathered_;
  std::vector<TaskId> gathering_order_;
  Outbox outbox_;

  std::string complaint_;  // The text of the last receipt that accepted nothing.
  bool is_calling_ = false;
  bool is_delayed_ = false;
  bool has_told_of_delay_ = false;
  bool has_had_jobs_ = link_.context.options.has_had_tasks;
  std::optional<ExecutorNews::Warning> refusal_;
};

}  // namespace muster
