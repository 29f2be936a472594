// A run as it is now, whether or not it has a runner: the store, and what the supervisors have
// recorded since. Changes no file.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "engine/plan/lineage.h"
#include "engine/plan/matching.h"
#include "engine/plan/selection.h"
#include "engine/read/live_metrics.h"
#include "model/task_source.h"
#include "model/worker_status.h"
#include "probe/code/versions.h"
#include "probe/metrics/task_metrics.h"
#include "search/trials/study.h"
#include "store/holder.h"
#include "store/store_reader.h"
#include "worker/supervisor/journal.h"

namespace muster {

// Digests the files that describe the run's campaign, as they are now.
std::string digest_own_files(const RunRecord& run, const std::string& run_dir);

class RunView {
 public:
  using Detail = StoreReader::Detail;

  explicit RunView(const RunFolder& folder);

  const RunFolder& folder() const { return folder_; }
  const RunRecord& run() const { return run_; }
  const std::optional<Holder>& runner() const { return runner_; }
  std::string note() const;  // The latest that a launch was given, or empty. Reads a file.

  // The campaign file, if it may now say something else than at the last launch, or if it is needed
  // to tell which tasks have inherited another's staleness.
  std::optional<std::string> campaign_to_reread() const;
  // Takes staleness and metrics from the campaign as it is now. Throws InputError.
  void compare_with(TaskSource& source);

  const std::optional<search::Rule>& search() const { return search_; }
  const std::vector<search::Study>& studies();  // A copy must not outlive the view.

  // For a format that leaves a task's metrics in one file, whose name changes with the patterns.
  using StepMetrics = std::map<std::string, std::vector<MetricSpec>>;  // By the step's name.
  using Reread = std::function<std::optional<MetricValues>(const TaskRecord& task)>;
  StepMetrics launched_metrics();  // Of the steps that have tasks.
  // Goes by `metrics` in place of the launched ones. `reread` is asked about each task that is done
  // and lacks their file.
  void take_metrics(StepMetrics metrics, Reread reread);

  void for_each(Detail detail, const VisitRecord& visit);
  std::optional<TaskRecord> task(TaskId id);
  std::vector<AttemptStarted> running_attempts();
  const std::vector<WorkerStatus>& workers() const { return workers_; }
  CheckpointRecords checkpoints() { return store_.checkpoints(); }
  int64_t unstored_tasks() { return store_.unstored_tasks(); }
  void for_recent_successes(const StoreReader::VisitSuccess& visit) {
    store_.for_recent_successes(visit);
  }

  // How the metrics of a task that this view has given are read.
  std::shared_ptr<const MetricPlan> metric_plan(const TaskRecord& task);

  // What the task's origin would be if it had run now, as far as this view can tell.
  Origin present_origin(const TaskRecord& task);
  std::string code_label(uint64_t version) { return versions_.label(version); }

  // Whether the task, which this view has given, is over for good. One that is shown as lost may
  // still have processes, until a runner has ended them.
  bool is_over(const TaskRecord& task) const {
    return has_ended(task.progress.state) && !unswept_.contains(task.id);
  }

  struct Query {
    Selection selection;
    Detail detail = Detail::kAttempt;
    bool with_removed = false;  // A removed task that is running, or is named by id, always counts.
    bool with_metrics = false;  // They are read from the logs where none are stored.
    LiveMetrics* live_metrics = nullptr;  // For a caller that looks again and again.
  };
  // Adds what the run has that `selection` may name.
  void add_names(Vocabulary& vocabulary, const Selection& selection);
  void select(const Query& query, const std::function<void(const TaskView&)>& visit);
  // For a summary of the whole run: may count plain tasks instead of visiting them, and gives those
  // counts.
  std::vector<TaskTally> summarise(const Query& query,
                                   const std::function<void(const TaskView&)>& visit);

 private:
  struct Supervisor {
    Liveness liveness = Liveness::kDead;
    std::string host;
  };
  struct Revision {
    uint64_t fingerprint = 0;
    uint64_t kind = 0;
    Staleness staleness;
  };

  void show(const Query& query, TaskRecord& task,
            const std::function<void(const TaskView&)>& visit);
  void add_logged_names(Vocabulary& vocabulary);
  void take_goal_of_search(TaskSource& source);
  void look_at_jobs();
  void bring_up_to_date(TaskRecord& task);
  void judge_alone(TaskRecord& task);
  void check_supervisor(TaskRecord& task);
  void explain_waiting(TaskRecord& task);
  void read_metrics(TaskRecord& task, const std::string& dir, LiveMetrics* live);

  RunFolder folder_;
  std::optional<Holder> runner_;
  // Opened before the store is, since a runner removes a journal once the store has its content.
  std::vector<JournalReader> journals_;
  StoreReader store_;
  RunRecord run_;
  std::optional<search::Rule> search_;
  std::optional<std::vector<search::Study>> studies_;
  KindRecords kinds_;
  std::map<TaskId, Params> picks_;
  FileCheck files_;
  CodeVersions versions_;
  bool may_have_cleaned_tasks_;
  bool may_have_stale_tasks_;
  bool has_one_code_ = true;
  std::map<std::string, Supervisor> supervisors_;
  std::multimap<TaskId, Event> recent_;
  std::set<TaskId> unswept_;
  // A job's id, and a remark on the job.
  std::map<TaskId, std::pair<std::string, std::string>> jobs_;
  std::vector<WorkerStatus> workers_;
  std::unordered_map<TaskId, Revision> revisions_;
  std::unordered_map<TaskId, Origin> present_origins_;  // Of the stale tasks in revisions_.
  StepMetrics step_metrics_;
  Reread reread_;
  std::set<uint64_t> revised_kinds_;
  KindRecords bare_kinds_;  // As they are shown for a task that has logged nothing.
  MetricPlans plans_;
  std::shared_ptr<const MetricPlan> latest_plan_;
};

// Waits while a runner is storing the tasks of a very large campaign, unless that stands still.
std::unique_ptr<RunView> view_once_stored(const RunFolder& folder);

}  // namespace muster
