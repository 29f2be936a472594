// What is known of one job, and what its end means for its tasks. Touches no file.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "places/cluster/protocol/cluster.h"
#include "places/cluster/protocol/job_journal.h"

namespace muster {

// A task that a job has.
struct WatchedTask {
  uint32_t serial = 0;
  bool is_open = false;  // That attempt has begun and not ended.
  bool has_whole_time = true;
  bool is_requeued = false;
  Duration time_to_end{};  // Once it is asked to.
  std::optional<Outcome> cut;
  std::optional<Urgency> stop;
  bool is_told = false;  // Of its job, since its last event.

  bool is_running() const { return is_open && !is_requeued; }
  bool is_within(uint32_t attempt) const { return is_open && attempt == serial; }
};

struct WatchedJob {
  std::map<TaskId, WatchedTask> tasks;

  // From its journal.
  int64_t offset = 0;
  std::optional<job_record::Claim> claim;
  bool has_started_tasks = false;

  // From the cluster.
  std::optional<JobStatus> status;
  Instant status_at;
  int absences = 0;

  size_t stops = 0;          // Tasks that it was ever told to stop.
  bool is_unwanted = false;  // That goes for all that it has.
  std::optional<Instant> remove_at;
  std::string said;

  bool is_in(JobStatus::Phase phase) const { return status && status->phase == phase; }
  bool has_only_stopped_tasks() const;
  bool reads_requests() const;  // It runs, as far as is known.
  // The status is that of a second job for the same tasks, which has found them claimed.
  bool has_status_of_duplicate() const;
  // It is over by the cluster's word, in no way that would have kept it from writing that down.
  bool owes_records() const;
  std::string claimant() const { return claim ? claim->job : ""; }
  std::string host() const;
};

// A job that is over, and has left tasks behind.
struct JobEnd {
  std::string name;  // Such as "Slurm job 7".
  JobStatus status;
  bool has_started_tasks = false;
  std::string last_output;  // What may tell why it did not get that far.
};

Outcome outcome_of_open_attempt(const WatchedTask& watched, const JobEnd& end, Timestamp now);
Returned fate_of_unstarted_task(const WatchedTask& watched, const JobEnd& end);

}  // namespace muster
