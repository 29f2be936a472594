// The outputs of a run's tasks that a command names, as far as its text tells.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/command.h"

namespace muster {

// Relative to the run: "STEP/ID_...", "earlier/STEP/ID_..." or "kept/FOLLOWER/ID".
struct OutputFolder {
  enum class Sort { kOwn, kEarlier, kKept };

  std::string path;
  Sort sort = Sort::kOwn;
  TaskId task = 0;
};

// The output folder with which `path` begins, by its form alone.
std::optional<OutputFolder> output_folder_at(std::string_view path);

struct NamedOutput {
  OutputFolder folder;
  std::string path;  // Inside the folder. Empty for the folder itself.
};

struct NamedOutputs {
  std::vector<NamedOutput> all;
  bool may_reach_any = false;  // The command names the run's folder, or a step's.
};

// With an empty `run_dir`, takes the paths of any run, since this one may have been renamed.
NamedOutputs outputs_named_by(const Command& command, const std::set<std::string>& steps,
                              std::string_view run_dir);

}  // namespace muster
