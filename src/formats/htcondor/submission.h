// What condor_submit would take from the moment and the place of its call. A run keeps it, so that
// resuming gives the same jobs.
#pragma once

#include <cstdint>
#include <string>

#include "base/diagnostics.h"

namespace muster::htcondor {

struct Submission {
  std::string file;    // The submit file's name, without folders.
  std::string home;    // The folder of the file.
  std::string folder;  // Where relative paths start. Absolute.
  std::string run_dir;
  int64_t cluster = 1;      // The submission's first cluster.
  int64_t time = 0;         // Seconds since 1970.
  int64_t launch_time = 0;  // As `time`, but of this launch, which queues what is left anew.
  uint64_t seed = 0;        // Of $RANDOM_CHOICE() and $RANDOM_INTEGER().
  bool is_recorded = false;
};

// The submission of the run in `run_dir`, or else a new one. `home` is the folder of `file`. Writes
// nothing.
Submission submission_for(const SourceFile& file, const std::string& home,
                          const std::string& run_dir, bool is_dry_run);

// The first cluster that no run from the same home has had.
int64_t next_cluster(const Submission& submission);

// Takes `count` unused clusters in a row, none of them below `least`, and gives the first.
int64_t take_clusters(const Submission& submission, int64_t least, int64_t count);

// Writes the submission to its run.
void store(Submission& submission);

}  // namespace muster::htcondor
