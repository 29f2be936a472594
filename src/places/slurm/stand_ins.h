// Scripts that stand between a task and Slurm's commands. TaskWorld tells them what to do, through
// the variables below.
#pragma once

#include <string>

namespace muster::slurm {

inline constexpr const char* kOwnId = "MUSTER_SLURM_OWN_ID";  // What SLURM_JOB_ID is to the task.
inline constexpr const char* kRealId = "MUSTER_SLURM_JOB_ID";
// Shell commands. They set `signalled` to the file that tells of a signal to the ranks, and may
// set:
//   shares          if the step has company
//   options         an array of srun's options, to come before the task's own
//   mark            a file to create, and to write to if the task may have ended a step itself
//   for_ranks       shell commands for each rank, since srun sets the job's variables anew
//   for_sole_rank   more of those, if there is only one
inline constexpr const char* kBeforeSrun = "MUSTER_SLURM_BEFORE_SRUN";

// Takes the job's id, a signal's name and the pid of an srun, and signals that one's ranks.
inline constexpr const char* kSignalScript = "muster-signal-ranks";

std::string write_stand_ins(const std::string& run_dir);  // Gives their folder.
std::string path_with(const std::string& stand_ins, const std::string& path);

}  // namespace muster::slurm
