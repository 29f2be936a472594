#pragma once

#include <string>
#include <utility>
#include <vector>

#include "model/params.h"

namespace muster {

using Variables = std::vector<std::pair<std::string, std::string>>;

// What one attempt runs.
struct Command {
  std::vector<std::string> argv;
  Variables env;                    // On top of what is inherited.
  std::string cwd;                  // Absolute.
  std::vector<std::string> inputs;  // Absolute paths of files and folders that it reads.
  std::string rule;  // What else decides the parts that are not known yet, such as a pick.

  bool operator==(const Command&) const = default;
};

// The variables that Muster gives to every task.
inline Variables task_variables(const std::string& dir, TaskId task, uint32_t attempt) {
  return {{"MUSTER_DIR", dir},
          {"MUSTER_TASK", std::to_string(task)},
          {"MUSTER_ATTEMPT", std::to_string(attempt)}};
}

}  // namespace muster
