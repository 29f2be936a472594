// Follows the jobs of one submission, by their journals and by what the cluster says of them.
//
// A journal always has the last word. The cluster is believed only for what a job could not record,
// and before a task is given up for its job, that job is barred from still claiming it.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "places/cluster/watched_job.h"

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
  std::set<std::string> warned_of;  // So that a thousand jobs with one fault draw one warning.
  std::vector<std::string> unwanted_jobs;
  bool wants_query = false;
};

class JobWatch {
 public:
  // Both references must outlive this. A reader changes no file.
  JobWatch(SubmissionFolder folder, Manifest manifest, size_t jobs, Cluster& cluster,
           ClusterNews& news, bool is_reader);

  const std::vector<Sent>& sent() const { return sent_; }
  bool has_tasks() const { return task_count_ > 0; }
  void take(int index, TaskId task, Holding holding);

  // Until they are noted as sent, nobody can say that its jobs are gone.
  void expect_sending() { first_unsent_ = 0; }
  void note_sent(const Sent& sent);
  // The id under which any of these jobs is known to exist.
  std::optional<std::string> sign_of(int from, int to) const;
  void give_back_unsent(const Returned& returned);
  void remark_on_unsent(const std::string& words);

  void stop(int index, TaskId task, Urgency urgency);
  // Jobs know their run by its path. In a run that has since been moved or copied, this gives back
  // the tasks that no job will ever report on. Those of a copy's original are left alone.
  void part_with_strays();

  void look();
  Question question() const;
  void hear(const Question& question, const Report& report, Instant asked);

 private:
  int size() const { return static_cast<int>(jobs_.size()); }
  bool travels() const { return manifest_.travels_from.has_value(); }
  const Sent* sent_with(int index) const;
  std::string id_of(int index) const;
  std::string name_of_job(int index) const;
  bool bar(int index) const;  // Gives false if the job was first.
  void recover_ids(const JobStatuses& listed);
  void remove_if_due(int index);
  void remark(int index);
  void release(int index, TaskId task, decltype(Event::what) what);

  // In job_watch_news.cpp.
  void read_records(int index);
  void take_record(int index, JobRecord record);
  void take_start(WatchedJob& job, TaskId task, job_record::Start start);
  void take_status(int index, JobStatus status, Instant asked);
  void warn_if_amiss(int index, const JobStatus& status);
  void presume_start(int index);
  void conclude(int index);
  void end_tasks(int index, const JobStatus& status);
  void end_task(int index, TaskId task, const JobEnd& end);
  std::string last_output_of(int index, const JobStatus& status) const;

  SubmissionFolder folder_;
  Manifest manifest_;
  Cluster& cluster_;
  ClusterNews& news_;
  bool is_reader_;
  bool is_on_network_;
  std::vector<WatchedJob> jobs_;
  std::vector<Sent> sent_;
  int first_unsent_;
  int64_t task_count_ = 0;
};

}  // namespace muster
