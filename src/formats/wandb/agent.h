// What W&B's agent does for one run: its command, and the file from which wandb.init() takes its
// config.
#pragma once

#include "formats/wandb/sweep.h"
#include "model/command.h"

namespace muster::wandb {

bool reads_environment(const Sweep& sweep);  // Whether the command has ${envvar:NAME}.

// Fills in the arguments, variables and files of `command`. `dir` is the task's folder.
void set_up_run(const Sweep& sweep, const Params& task, const std::string& dir, Command& command);

// Adds what may differ from launch to launch without making the task another.
void adapt_to_launch(const Sweep& sweep, const std::string& dir, Command& command);

}  // namespace muster::wandb
