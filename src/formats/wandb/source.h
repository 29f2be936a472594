// W&B's sweep files, which docs/sweep-files.md describes.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/native/command_line.h"
#include "formats/wandb/sweep.h"
#include "model/task_source.h"

namespace muster::wandb {

// Throws InputError or UsageError.
Sweep read_sweep_file(const std::string& path, Diagnostics& diagnostics);

// `line` has the settings and metrics from the command line, and `overrides` its -p options. Throws
// InputError.
std::unique_ptr<TaskSource> source_of(Sweep sweep, const std::string& path,
                                      const native::OneLiner& line,
                                      const std::vector<std::string>& overrides,
                                      Diagnostics& diagnostics);

}  // namespace muster::wandb
