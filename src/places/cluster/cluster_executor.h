// Hands tasks to a cluster, and follows them there.
//
// A JobSender gets tasks into the queue, and a JobTracker follows them. This class decides which
// call the cluster gets next: one at a time, beside the run loop.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "os/background_call.h"
#include "places/cluster/job_sender.h"
#include "places/cluster/job_task_maker.h"
#include "places/cluster/job_tracker.h"

namespace muster {

class ClusterExecutor : public Executor {
 public:
  ClusterExecutor(std::unique_ptr<Cluster> cluster, const ExecutorContext& context)
      : link_{std::move(cluster), context} {
    link_.cluster->attach(context);
  }

  std::optional<Event::What> submit(const Assignment& assignment) override;
  void adopt(const TaskRecord& task) override;
  void stop(TaskId task, Urgency urgency) override;
  void prepare(os::Poller& poller) override;
  std::vector<Event> collect(const os::Poller& poller) override;

  bool is_queue() const override { return true; }
  void describe(Capacity& capacity) override;

  std::vector<Event> catch_up() override;
  std::vector<Event> peek() override;

  ExecutorNews take_news() override;
  bool is_busy() const override;
  bool has_other_terms(const Order& preview, int retries) const override;
  void let_go() override;
  std::vector<std::string> rehearse(const std::vector<Assignment>& assignments) override;

  // For a pool, whose workers are this executor's tasks.
  ClusterLink& link() { return link_; }
  JobTaskMaker& maker() { return maker_; }
  std::string send(JobTask job_task) { return sender_.add(std::move(job_task)); }  // The batch.
  const JobWatch* job_of(TaskId task) const { return tracker_.job_of(task); }
  // Throws UsageError.
  std::vector<Submission> plan_submissions(std::vector<JobTask> job_tasks,
                                           const SiteLimits& limits);

 private:
  void begin_call();
  Report query(std::vector<Question> asked, const std::stop_token& stop) const;
  void ask();
  void take_report(const Report& report, Instant asked);
  void remove_jobs();

  ClusterLink link_;
  JobTaskMaker maker_{link_};
  JobTracker tracker_{link_};
  JobSender sender_{link_, tracker_};

  bool has_told_of_silence_ = false;
  bool is_removing_ = false;
  int failed_removals_ = 0;
  bool has_let_go_ = false;
  os::BackgroundCall call_;  // Last, so that it ends before the members that it uses.
};

}  // namespace muster
