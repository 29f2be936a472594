// Hands tasks to a cluster, and follows them there.
//
// Tasks are gathered into a batch. The store is told of the batch before its folders are written,
// and those are written before anything is submitted, so a later runner finds all that may exist.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "exec/cluster/bundling.h"
#include "exec/cluster/errand.h"
#include "exec/cluster/job_watch.h"
#include "exec/cluster/pace.h"

namespace muster {

inline Place place_of_batch(const std::string& batch) {
  return batch.starts_with('h') ? Place::kHtcondor : Place::kSlurm;
}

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
  std::string enqueue(Ticket ticket);

  void adopt(const TaskRecord& task) override;
  void stop(TaskId task, Urgency urgency) override;
  void prepare(os::Poller& poller) override;
  std::vector<Event> collect(const os::Poller& poller) override;
  void tidy() override {}

  // What the journals of adopted tasks tell at once.
  std::vector<Event> catch_up();
  // Gives back what has not been submitted, and leaves the rest to the cluster.
  std::vector<Event> let_go();
  // For a reader: looks at the journals, and perhaps asks the cluster, once.
  std::vector<Event> peek(
      const std::function<Report(const std::function<Report()>& ask)>& report_for);

  std::vector<ClusterNews::Remark> take_remarks() { return std::exchange(news_.remarks, {}); }
  std::vector<ClusterNews::Warning> take_warnings() { return std::exchange(news_.warnings, {}); }

  bool has_unsent() const { return !gathered_.empty() || !outbox_.empty(); }
  bool is_delayed() const { return is_delayed_; }  // By the cluster, in sending those.
  bool has_jobs_to_remove() const { return !news_.unwanted_jobs.empty() || is_removing_; }
  // Set once the cluster has refused the first submission. Its tasks are pending again.
  const std::optional<std::string>& refusal() const { return refusal_; }

 private:
  struct Outgoing {
    std::shared_ptr<const Submission> submission;
    int next = 0;
    int portion = INT32_MAX;
    std::optional<int> doubtful_until;  // Jobs [next, this) may have been accepted.
  };

  void load_batch(const std::string& batch);
  JobWatch& watch(SubmissionFolder folder, const SubmissionFolder::Contents& contents);
  void look();
  std::vector<Question> questions() const;
  bool has_tasks() const;

  void begin_errand();
  void learn_limits();
  void seal_batch();
  void send();
  void take_receipt(const Receipt& receipt, int to);
  void accept(const std::string& id, int to);
  void delay(const std::string& words);
  void ask();
  void take_report(const std::vector<Question>& asked, const Report& report, Instant when);
  void remove_jobs();

  Place place_;
  std::unique_ptr<Cluster> cluster_;
  Options options_;
  ClusterNews news_;
  Bundler bundler_;
  std::optional<SiteLimits> limits_;
  std::string program_;

  std::string batch_;
  std::map<TaskId, Ticket> gathered_;
  std::vector<TaskId> gathering_order_;
  std::deque<Outgoing> outbox_;
  std::map<std::string, JobWatch> watches_;
  std::map<std::pair<std::string, TaskId>, JobPlace> in_batches_;  // Of an earlier runner.
  std::map<TaskId, JobPlace> places_;

  os::FolderWatch folder_watch_;
  std::map<std::string, int> watched_folders_;
  Pace pace_;
  bool has_new_files_ = true;
  bool is_delayed_ = false;
  bool has_told_of_delay_ = false;
  bool has_told_of_silence_ = false;
  bool is_removing_ = false;
  int failed_removals_ = 0;
  bool has_had_jobs_ = false;
  bool has_let_go_ = false;
  std::optional<std::string> refusal_;
  Errand errand_;  // Last, so that it ends before what it uses.
};

}  // namespace muster
