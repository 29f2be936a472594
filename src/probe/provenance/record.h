// Notes in a run's folder on where its results come from. Neither function throws.
#pragma once

#include <string>

namespace muster {

// At each launch, before anything starts. `home` is the campaign's folder.
inline void record_launch(const std::string& /*run_dir*/, const std::string& /*home*/) {}

// On each host that runs tasks, before it does. Many processes may call it at once.
inline void record_machine(const std::string& /*run_dir*/) {}

}  // namespace muster
