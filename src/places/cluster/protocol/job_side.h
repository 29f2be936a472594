// What `muster job` asks of its cluster, from inside a job.
#pragma once

#include <optional>
#include <string>

#include "places/cluster/protocol/submission.h"

namespace muster {

struct JobSetting {
  const SubmissionFolder& folder;
  const Manifest& manifest;
  std::string scratch;  // A folder on this node.
  size_t task_count = 0;
  bool is_job_script = false;
};

// The cluster has had a hand in an attempt's end, which its exit code need not show.
struct Interruption {
  enum class Reach {
    kAttempt,
    kJobSoon,  // The job has some time left, in which it should start nothing.
    kJob,      // The job is being ended. Only the cluster can tell why.
  };

  Reach reach = Reach::kJob;
  Ending ending = Ending::kLost;
  std::string reason;
};

// Making one prepares this process's environment for the job's tasks.
class JobSide {
 public:
  virtual ~JobSide() = default;

  virtual void adapt(Order&) {}  // Just before the attempt starts.
  // For an attempt that seems to have ended by itself.
  virtual std::optional<Interruption> interruption_of(const Order&, const Outcome&) {
    return std::nullopt;
  }
  // As it is now, since an administrator may raise it. Nothing if that is not known.
  virtual std::optional<Duration> time_limit() { return std::nullopt; }
  // Until the cluster ends the job. Nothing if that is not known.
  virtual std::optional<Duration> time_left() { return std::nullopt; }

  // Has the job put back into the queue. Gives the code to exit with, or nothing if that cannot be.
  virtual std::optional<int> requeue() = 0;
  // What the job exits with, given that of a task that has failed.
  virtual int exit_code_after_failure(int code) const { return code; }
};

}  // namespace muster
