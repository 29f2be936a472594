// Hands tasks to a cluster, and follows them there.
//
// Tasks are gathered into a batch. The store is told of the batch before its folders are written,
// and those are written before anything is submitted, so a later runner finds all that may exist.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "os/background_call.h"
#include "os/own_program.h"
#include "places/cluster/bundling.h"
#include "places/cluster/job_watch.h"
#include "places/cluster/outbox.h"
#include "places/cluster/pace.h"

namespace muster {

inline Place place_of_batch(const std::string& batch) {
  return batch.starts_with('h') ? Place::kHtcondor : Place::kSlurm;
}

// A command that submits holds this lock. One that a killed runner has left must end before the
// absence of its jobs means anything.
os::Fd await_submitters(const std::string& run_dir, const std::stop_token& stop);

class ClusterExecutor : public Executor {
 public:
  struct Options {
    std::string run_dir;
    SiteSettings site;
    std::string campaign;
    bool stands_alone = false;
    // Makes the store safe. Null for a reader, which changes no file and submits nothing.
    std::function<void()> commit;
  };

  ClusterExecutor(Place place, std::unique_ptr<Cluster> cluster, Options options);

  // Gives the name of its batch, for the event that queues it.
  std::string enqueue(JobTask ticket);

  void adopt(const TaskRecord& task) override;
  void stop(TaskId task, Urgency urgency) override;
  void prepare(os::Poller& poller) override;
  std::vector<Event> collect(const os::Poller& poller) override;
  void tidy() override {}

  // What has become of the adopted tasks, by their journals and by one query, for which it waits.
  std::vector<Event> catch_up();
  // The terms of an adopted task's ticket.
  std::string terms_of(TaskId task) const;
  std::vector<Event> take_events() { return std::exchange(news_.events, {}); }
  // Gives back what has not been submitted, and leaves the rest to the cluster.
  std::vector<Event> let_go();
  // For a reader: looks at the journals, and perhaps asks the cluster, once.
  std::vector<Event> peek(
      const std::function<Report(const std::function<Report()>& ask)>& report_for);

  std::vector<ClusterNews::Remark> take_remarks() { return std::exchange(news_.remarks, {}); }
  std::vector<ClusterNews::Warning> take_warnings() { return std::exchange(news_.warnings, {}); }

  bool has_unsent() const { return !gathered_.empty() || !outbox_.empty(); }
  bool is_delayed() const { return is_delayed_; }  // By the cluster, in sending those.
  bool has_jobs_to_remove() const;
  // Set once the cluster has refused the first submission. Its tasks are pending again.
  const std::optional<std::string>& refusal() const { return refusal_; }

 private:
  struct Adoptable {
    JobPlace place;
    std::string terms;
  };

  void load_batch(const std::string& batch);
  JobWatch& watch(const SubmissionFolder& folder, const Manifest& manifest, size_t jobs);
  void look();
  bool has_tasks() const;
  std::vector<Question> questions() const;
  Report query(std::vector<Question> asked, const std::stop_token& stop) const;
  void begin_call();
  void ask();
  void take_report(const Report& report, Instant asked);
  void remove_jobs();

  // In cluster_executor_sending.cpp.
  bool may_send() const { return !outbox_.empty() && !outbox_.doubt(); }
  JobWatch& first_in_outbox() { return watches_.at(outbox_.first().name); }
  int jobs_at_cluster() const;
  void learn_limits();
  void seal_batch();
  void send();
  void take_receipt(const Receipt& receipt, Outbox::Portion portion);
  void settle_doubt(const Report& report);
  void accept(const std::string& id, Outbox::Portion portion);
  void delay(const std::string& words);
  void give_up();

  Place place_;
  std::unique_ptr<Cluster> cluster_;
  Options options_;
  ClusterNews news_;
  Bundler bundler_;
  std::optional<SiteLimits> limits_;
  os::OwnProgram own_program_;
  std::string program_;  // Its copy.

  std::string batch_;
  std::map<TaskId, JobTask> gathered_;
  std::vector<TaskId> gathering_order_;
  Outbox outbox_;
  std::string complaint_;  // In the last receipt.
  std::map<std::string, JobWatch> watches_;
  std::map<std::pair<std::string, TaskId>, Adoptable> in_batches_;  // Of an earlier runner.
  std::map<TaskId, std::string> terms_;
  std::map<TaskId, JobPlace> places_;

  os::FolderWatch folder_watch_;
  std::map<std::string, int> watched_folders_;
  Pace pace_;
  bool has_new_files_ = true;
  bool is_delayed_ = false;
  bool has_told_of_delay_ = false;
  bool has_told_of_silence_ = false;
  bool is_sending_ = false;
  bool is_removing_ = false;
  int failed_removals_ = 0;
  bool has_had_jobs_ = false;
  bool has_let_go_ = false;
  std::optional<std::string> refusal_;
  os::BackgroundCall call_;  // Last, so that it ends before what it uses.
};

}  // namespace muster
