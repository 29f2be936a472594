// `muster run`, from a description to the end of the run.
#pragma once

#include <functional>

#include "engine/feeding.h"
#include "engine/plan/plan.h"
#include "engine/run/runner.h"
#include "store/run_folder.h"

namespace muster {

// Runs or resumes. `diagnostics` holds what reading the description has found. If there are
// mistakes this throws InputError, and has then created nothing and started nothing. Throws
// RunInUse likewise. With `read_request` the run can be fed, and the result is that of all tasks.
RunEnd launch(TaskSource& source, const RunFolder& folder, LaunchOptions options,
              Diagnostics diagnostics, RunObserver& observer, ReadRequest read_request = nullptr);

// Shows the selected tasks as a launch would begin with them, and gives what it would submit to a
// cluster. Writes nothing.
std::vector<std::string> rehearse(TaskSource& source, const RunFolder& folder,
                                  LaunchOptions options, Diagnostics diagnostics,
                                  RunObserver& observer,
                                  const std::function<void(const TaskView&)>& show);

}  // namespace muster
