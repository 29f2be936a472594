// What still runs of a run whose runner cannot say: it is dead, suspended or stuck.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "worker/supervisor/journal.h"

namespace muster {

class UnattendedRun {
 public:
  // `journals` is the folder of the run's supervisors.
  explicit UnattendedRun(std::string journals) : folder_(std::move(journals)) {}

  // Reads what the journals have gained, and gives the allocations of the attempts that still have
  // a process. Nothing once no process of the run is left that could start or be one.
  std::optional<std::vector<Allocation>> look();

 private:
  struct Slot {
    JournalReader journal;
    std::optional<Allocation> running;
  };

  std::string folder_;
  std::map<std::string, Slot> slots_;  // By the supervisor's token.
};

}  // namespace muster
