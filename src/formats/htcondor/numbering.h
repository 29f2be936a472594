// Which Cluster.Process each job has. A job keeps its number for as long as the run lasts, and no
// other job ever gets it, since files are named after it.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "formats/htcondor/job_order.h"
#include "formats/htcondor/roster.h"
#include "formats/htcondor/submission.h"

namespace muster::htcondor {

// Clusters are counted from the submission's first, as in Position.
class Numbering {
 public:
  // Reads what earlier launches have recorded, and numbers the jobs that are new.
  Numbering(const Submission& submission, const Roster& roster);

  // Takes the new clusters, and stores the submission and the numbers in the run. If another run
  // has taken those clusters meanwhile, these jobs move on to later ones.
  void record(Submission& submission);

  JobId number_of(const Roster::Entry& entry) const { return numbers_.at(entry.identity); }

 private:
  void read(const Submission& submission);
  void follow_added_macros(const Roster& roster);
  void number_new_jobs(const Roster& roster);

  std::unordered_map<uint64_t, JobId> numbers_;  // By identity, of all jobs that the run has had.
  std::vector<std::string> names_;               // Of the parameters in the last launch.
  int64_t first_new_cluster_ = 0;
  int64_t new_clusters_ = 0;
  bool has_changed_ = false;
};

}  // namespace muster::htcondor
