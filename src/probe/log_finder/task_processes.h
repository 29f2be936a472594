// The processes of a supervisor's attempt.
#pragma once

#include <set>
#include <string>

#include "os/process_table.h"

namespace muster::logs {

enum class Whose { kOurs, kOthers, kUnknown };

class TaskProcesses {
 public:
  void begin(pid_t first, std::string token);

  // Looks only at the processes that are new.
  void refresh();
  const std::set<pid_t>& running() const { return running_; }

  // Also knows those that were seen and have ended. A process in a container whose runtime has a
  // daemon is unknown.
  Whose whose(pid_t pid);

 private:
  bool is_ours(pid_t pid);

  std::string token_;
  uint64_t began_ = 0;  // This process's start, as in Process. Zero until it is needed.
  std::set<pid_t> running_;
  std::set<pid_t> ended_;
  std::set<pid_t> others_;  // Kept from attempt to attempt.
};

}  // namespace muster::logs
