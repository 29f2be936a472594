// Each command takes the words after its name, and gives the exit status or throws.
#pragma once

#include "cli/arguments.h"

namespace muster::cli {

enum class Exit {
  kSuccess = 0,
  kTaskFailed = 1,
  kBadInput = 2,  // Nothing has run.
  kCannotGoOn = 3,
  kInterrupted = 130,
};

Exit run_command(const Words& words);
Exit status_command(const Words& words);
Exit logs_command(const Words& words);
Exit cancel_command(const Words& words);
Exit results_command(const Words& words);
Exit gpus_command(const Words& words);
Exit advise_command(const Words& words);
Exit plan_command(const Words& words);
Exit report_command(const Words& words);
Exit compare_command(const Words& words);
Exit archive_command(const Words& words);
Exit jube_command(const Words& words);
Exit profile_command(const Words& words);  // Gives the exit status of what it ran.

// Starters (see model/command.h), which only a supervisor runs.
Exit htcondor_job_command(const Words& words);
Exit jube_workpackage_command(const Words& words);

// Chooses the command, and turns what it throws into a message.
Exit dispatch(const Words& words);

}  // namespace muster::cli
