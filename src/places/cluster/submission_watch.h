// Follows the jobs of one submission: which have been sent, and what is listed of them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "places/cluster/job_watch.h"

namespace muster {

class SubmissionWatch {
 public:
  SubmissionWatch(ClusterLink& link, const SubmissionFolder& folder, Manifest manifest,
                  size_t jobs);
  SubmissionWatch(const SubmissionWatch&) = delete;
  SubmissionWatch& operator=(const SubmissionWatch&) = delete;

  const std::vector<Sent>& sent() const { return shared_.sent; }
  bool has_tasks() const { return shared_.task_count > 0; }
  const JobWatch& job(int index) const { return jobs_[index]; }
  void take(int job, TaskId task, WatchedTask watched);
  void stop(int job, TaskId task, Urgency urgency);

  // Until jobs are noted as sent, a listing that lacks them does not mean that they are gone.
  void expect_sending() { shared_.first_unsent = 0; }
  void note_sent(const Sent& sent);
  // The id under which any of the jobs [from, to) is known to exist.
  std::optional<std::string> sign_of(int from, int to) const;
  void give_back_unsent(const Returned& returned);
  void remark_on_unsent(const std::string& words);

  // Jobs know their run by its path. In a run that has since been moved or copied, this gives back
  // the tasks that no job will ever report on. The jobs of a copy's original are left alone.
  void give_back_if_moved();

  void look();
  bool misses_jobs() const;  // Some were absent from the last list, but are not proven gone.
  Question question() const;
  void hear(const Question& question, const Report& report, Instant asked);

 private:
  bool has_job(int64_t index) const { return index >= 0 && index < shared_.size; }
  void recover_ids(const JobStatuses& listed);
  void close_if_empty();

  WatchedSubmission shared_;
  std::vector<JobWatch> jobs_;
  bool is_open_ = false;  // The submission has had tasks since it was last closed.
};

}  // namespace muster
