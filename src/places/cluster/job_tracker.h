// Knows in which job each task is, and when to look at the submissions' folders.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "os/folder_watch.h"
#include "os/throttle.h"
#include "places/cluster/bundling.h"
#include "places/cluster/submission_watch.h"

namespace muster {

class JobTracker {
 public:
  explicit JobTracker(ClusterLink& link) : link_(link) {}

  // Writes the submission's folder, and follows its jobs, none of which has been sent yet.
  void add(const Submission& submission);
  // Nothing if the task has never reached a submission. An event then returns the task.
  std::optional<JobPlace> adopt(const TaskRecord& task);
  std::string terms_of(TaskId adopted) const;
  void stop(TaskId task, Urgency urgency);

  SubmissionWatch& watch_of(const std::string& submission) { return watches_.at(submission); }
  const JobWatch* job_of(TaskId task) const;  // Null before the task is in a submission.
  bool has_tasks() const;
  bool misses_jobs() const;
  std::vector<Sent> all_sent() const;

  void take_first_look();  // After adopting.
  void prepare(os::Poller& poller) const;
  void look_if_due(const os::Poller& poller);

  std::vector<Question> questions() const;
  void hear(const Report& report, Instant asked);

 private:
  struct Location {
    JobPlace place;
    std::string terms;
  };

  void load_batch(const std::string& batch);
  SubmissionWatch& watch(const SubmissionFolder& folder, const Manifest& manifest, size_t jobs);
  Instant next_look() const;
  void look();

  ClusterLink& link_;
  std::map<std::string, SubmissionWatch> watches_;
  std::map<std::pair<std::string, TaskId>, Location> in_batches_;  // Of earlier launches.
  std::map<TaskId, Location> locations_;

  std::optional<os::FolderWatch> folder_watch_;
  std::map<std::string, int> watched_folders_;
  bool has_new_files_ = true;
  os::Throttle looks_{20, std::chrono::milliseconds(20)};
};

}  // namespace muster
