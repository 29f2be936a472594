// Follows the jobs of one submission, by their journals and by what the cluster says of them.
//
// A journal always has the last word. The cluster is believed only for what a job could not record,
// and before a task is given up for its job, that job is barred from still claiming it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "exec/cluster/cluster.h"
#include "exec/cluster/job_journal.h"

namespace muster {

// What the watches have to tell.
struct ClusterNews {
  struct Remark {
    TaskId task = 0;
    std::string job;
    std::string words;
  };
  struct Warning {
    std::string message;
    std::string hint;
  };

  std::vector<Event> events;
  std::vector<Remark> remarks;  // On tasks that are still at the cluster.
  std::vector<Warning> warnings;
  std::vector<std::string> unwanted_jobs;
  bool wants_query = false;
};

// What becomes of a task that is stopped before it has started.
Returned fate_after(Urgency stop);

class JobWatch {
 public:
  // Both references must outlive this. A reader changes no file.
  JobWatch(SubmissionFolder folder, const SubmissionFolder::Contents& contents, Cluster& cluster,
           ClusterNews& news, bool is_reader);

  const SubmissionFolder& folder() const { return folder_; }
  Place place() const { return manifest_.place; }
  const std::vector<Sent>& sent() const { return sent_; }
  bool has_tasks() const { return task_count_ > 0; }

  // `is_open` says that attempt `serial` has begun and not ended.
  void take(int job, TaskId task, uint32_t serial, bool is_open, Duration time_to_end);
  void note_sent(const Sent& sent);
  // The id under which any of these jobs is known to exist.
  std::optional<std::string> sign_of(int from, int to) const;
  // Jobs from here on have not been submitted, and nobody can say that they are gone.
  void set_first_unsent(int job) { first_unsent_ = job; }
  void give_back_unsent(const Returned& returned);
  void remark_on_unsent(const std::string& words);

  void stop(int job, TaskId task, Urgency urgency);
  void look();

  Question question() const;
  void hear(const Question& question, const Report& report, Instant asked);

 private:
  struct Holding {
    uint32_t serial = 0;
    bool is_open = false;
    bool has_whole_time = true;
    bool is_requeued = false;
    Duration time_to_end{};
    std::optional<Outcome> cut;
    std::optional<Urgency> stop;
    bool is_told = false;  // Of its job, since its last event.
  };
  struct Job {
    std::map<TaskId, Holding> tasks;
    int64_t offset = 0;
    std::optional<job_record::Claim> claim;
    Instant last_news;
    bool has_started_tasks = false;
    std::optional<JobStatus> status;
    int absences = 0;
    size_t stops = 0;
    std::optional<Instant> remove_at;
    std::string said;
  };

  std::string id_of(int index) const;
  std::string name_of_job(int index) const;
  void read_records(int index);
  void take_record(Job& job, JobRecord record);
  void take_status(int index, JobStatus status, Instant asked);
  void presume_start(int index);
  void conclude(int index);
  void end_attempt(int index, TaskId task, const JobStatus& status);
  Returned fate_of_unstarted(int index, const Holding& holding, const JobStatus& status) const;
  void release(Job& job, TaskId task, decltype(Event::what) what);
  void remove_if_due(int index);
  void remark(int index);

  SubmissionFolder folder_;
  Manifest manifest_;
  Cluster& cluster_;
  ClusterNews& news_;
  bool is_reader_;
  std::vector<Job> jobs_;
  std::vector<Sent> sent_;
  int first_unsent_ = INT32_MAX;
  int64_t task_count_ = 0;
  std::set<std::string> warned_of_;
};

}  // namespace muster
