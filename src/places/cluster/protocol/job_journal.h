// A cluster job's record. Creating it is how a job claims its tasks, so of two jobs for the same
// tasks only one ever runs them. A job that the cluster restarts goes on in the same file.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/progress.h"

namespace muster {

namespace job_record {

struct Claim {
  std::string job;  // Empty if the runner has barred all jobs.
  std::string host;
  std::string alias;  // The id by which the cluster's own messages call the job.
};

struct Start {
  AttemptStarted attempt;
  bool has_whole_time = false;  // No other task has run in its lane before this one.
};

struct End {
  AttemptEnded attempt;
  State state = State::kPending;  // Of the task, as the job sees it.
};

// The cluster has ended the attempt. Why, only the cluster can tell.
struct Cut {
  AttemptEnded attempt;
};

}  // namespace job_record

struct JobRecord {
  TaskId task = 0;
  std::variant<job_record::Claim, job_record::Start, job_record::End, job_record::Cut, Returned>
      what;
};

// Gives whether the caller has the job's tasks: nobody else, or only the same job, had them before.
bool claim_journal(const std::string& path, const job_record::Claim& claim);

// Once this returns, other hosts see the records, and with `syncs` they survive a power cut.
void append_to_journal(const std::string& path, const std::vector<JobRecord>& records, bool syncs);

// Gives the records from `offset` on, and advances that. Nothing if there is no such file.
std::optional<std::vector<JobRecord>> read_journal(const std::string& path, int64_t& offset);

}  // namespace muster
