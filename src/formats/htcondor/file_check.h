// Looks for the files that jobs need, before any of them starts.
#pragma once

#include <string>
#include <unordered_set>

#include "formats/htcondor/destination.h"
#include "formats/htcondor/job.h"
#include "formats/htcondor/lacks.h"

namespace muster::htcondor {

class FileCheck {
 public:
  FileCheck(Destination place, bool uses_containers)
      : place_(place), uses_containers_(uses_containers) {}

  void check(const Job& job, const Lacks& lacks);
  bool has_reported(const std::string& normal_path) const { return missing_.contains(normal_path); }

 private:
  void check_executable(const Job& job, const Lacks& lacks);
  void check_inputs(const Job& job, const Lacks& lacks);
  // Each path is looked for once, and one that has $$() cannot be.
  bool is_missing(const std::string& path);

  Destination place_;
  bool uses_containers_;
  std::unordered_set<std::string> seen_;
  std::unordered_set<std::string> missing_;
};

}  // namespace muster::htcondor
