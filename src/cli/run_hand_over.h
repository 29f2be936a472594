// `muster run` on a run that has a runner.
#pragma once

#include <functional>
#include <optional>

#include "cli/common/command.h"
#include "cli/run_options.h"
#include "engine/run/runner.h"

namespace muster::cli {

// What follows once the runner has the tasks: a wait for them, unless this gives false.
using AfterHandOver = std::function<bool()>;

// Has the runner take the launch's tasks. Gives nothing if there is no runner that can be fed, or
// if it has ended first. Throws FatalError for a runner that does not answer, or dies meanwhile.
std::optional<Exit> hand_over(const RunFolder& folder, const LaunchOptions& launch,
                              const RunOptions& options, const AfterHandOver& after);

Exit status_of(RunEnd end);

}  // namespace muster::cli
