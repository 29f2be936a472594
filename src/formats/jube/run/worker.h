// Takes one workpackage as far as it can go now. This is what a task of a JUBE run does, under its
// supervisor, and it may be started again at any time.
#pragma once

#include <string>
#include <vector>

#include "formats/jube/run/position.h"
#include "formats/jube/run/run.h"

namespace muster::jube {

inline constexpr std::string_view kWorkerCommand = "jube-workpackage";

// The arguments for work().
std::vector<std::string> words_for_worker(const Run& run, WorkpackageId id);

struct WorkEnd {
  enum class Kind { kDone, kWaiting, kFailed };

  Kind kind = Kind::kDone;
  std::string reason;
  int exit_code = 0;
};

// Loads the run's definition, unless it is unchanged, for the processes that this one forks to
// work(). A mistake is left for work() to find.
void prepare_to_work(const std::string& run_dir);

// Throws only if the workpackage cannot be read, or the disk is full.
WorkEnd work(const std::vector<std::string>& words);

// After work(): whether its commands have left processes. One of them may yet make a done_file.
bool has_background_processes();

// Why a workpackage at `position` cannot go on. Empty if it can.
std::string reason_to_wait(const Position& position);

}  // namespace muster::jube
