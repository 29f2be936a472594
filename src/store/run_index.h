// The user's runs, wherever they are: a file for each in $XDG_STATE_HOME/muster/runs.
#pragma once

#include <vector>

#include "store/run_folder.h"

namespace muster {

// Any number of processes and hosts may call this at once. It never throws or waits for a lock, and
// does nothing where the user has no home that can be written.
void register_run(const RunFolder& run);

// The registered runs that exist now, each once, by path. The others stay registered, since they
// may be on a disk that only another host has.
std::vector<RunFolder> known_runs();

}  // namespace muster
