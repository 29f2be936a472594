// What Slurm says about the jobs that workpackages have submitted by themselves.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/jube/run/position.h"

namespace muster::jube {

bool calls_sbatch(std::string_view command);

// The jobs that sbatch has announced in `output`, as in Submission.
std::vector<std::string> jobs_announced(std::string_view command, std::string_view output);

struct JobReport {
  std::vector<std::string> jobs;  // The jobs that were found.
  // Set once none of the jobs, and no other job in their folder, can still do anything.
  std::optional<std::string> ending;  // "Slurm job 12 was cancelled"
  bool has_completed = false;         // All of the jobs ended well.
  int64_t ended_at = 0;               // In seconds since 1970. Zero if it is not known.
};

// A report for each submission, from one squeue and at most one sacct for each cluster. Nothing
// where Slurm does not answer.
std::vector<std::optional<JobReport>> ask_slurm(const std::vector<Submission>& submissions);

}  // namespace muster::jube
