// Removes what a survey has listed, and nothing else.
//
// No lock is held, since a runner may have the run. Instead each side writes before it reads: the
// remover marks the folders and then looks for a new launch, and a launch stores its plan and then
// looks for marks before it starts a task. So one of the two always sees the other.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/clean/survey.h"

namespace muster {

struct Removed {
  Bytes size;
  int64_t files = 0;
  std::vector<std::string> problems;  // Each names a path that has stayed, and says why.
};

// `began` is that of the launch which the survey has gone by. Gives nothing, and leaves the run as
// it was, if there has been another. Each path is opened step by step from the run's folder,
// without following a link or entering a mount, and a file goes only if it is still the one that
// was listed.
std::optional<Removed> remove_listed(const RunFolder& run, Timestamp began,
                                     const std::vector<Removal>& removals);

}  // namespace muster
