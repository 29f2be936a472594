// What condor_submit would take from the moment and the place of its call. A run keeps it, so that
// resuming gives the same jobs.
#pragma once

#include <cstdint>
#include <string>

#include "base/diagnostics.h"

namespace muster::htcondor {

struct Submission {
  std::string file;    // Its name, without folders.
  std::string folder;  // Where relative paths start. Absolute.
  int64_t cluster = 1;
  int64_t time = 0;   // Seconds since 1970.
  uint64_t seed = 0;  // Of $RANDOM_CHOICE() and $RANDOM_INTEGER().
  bool is_recorded = false;
};

// That of the run in `run_dir`, or else a new one. `home` is the folder of `file`. Writes nothing.
Submission submission_for(const SourceFile& file, const std::string& home,
                          const std::string& run_dir, bool is_dry_run);

// Takes `clusters` numbers that no run from `home` has had, and stores the submission in the run.
void record(Submission& submission, int64_t clusters, const std::string& home,
            const std::string& run_dir);

}  // namespace muster::htcondor
