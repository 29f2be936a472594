// The files in which a change makes a finished job stale.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "formats/htcondor/job.h"

namespace muster::htcondor {

class JobInputs {
 public:
  // `submission` must outlive this.
  explicit JobInputs(const Submission& submission) : submission_(submission) {}

  std::vector<std::string> of(const Job& job);

 private:
  // Empty for a program of the system's, whose updates should make no job stale.
  std::string own_executable(const Job& job);

  const Submission& submission_;
  std::unordered_map<std::string, bool> is_own_;  // Of executables with an absolute path.
};

}  // namespace muster::htcondor
