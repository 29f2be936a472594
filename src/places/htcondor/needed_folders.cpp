#include "places/htcondor/needed_folders.h"

#include <algorithm>

namespace muster::htcondor {
namespace {

bool mentions(const Command& command, const std::string& path) {
  const auto has_it = [&](const std::string& text) { return text.find(path) != std::string::npos; };
  return has_it(command.cwd) || std::ranges::any_of(command.argv, has_it) ||
         std::ranges::any_of(command.env,
                             [&](const auto& variable) { return has_it(variable.second); });
}

}  // namespace

void add_needed_folders(const Campaign& campaign, const Task& task, Command& command) {
  if (!mentions(command, campaign.run_dir)) return;
  if (task.checkpoint)
    command.inputs.push_back(campaign.source_of(campaign.checkpoints[*task.checkpoint]));
  for (const GateIndex gate : task.gates) {
    if (campaign.gates[gate].until == Until::kNothing) continue;
    for (const TaskIndex member : campaign.gates[gate].members) {
      const Task& needed = campaign.tasks[member];
      if (std::string dir = campaign.dir_of(needed); mentions(command, dir))
        command.inputs.push_back(std::move(dir));
      const std::string file =
          needed.checkpoint ? campaign.source_of(campaign.checkpoints[*needed.checkpoint]) : "";
      if (!file.empty() && mentions(command, file)) command.inputs.push_back(file);
    }
  }
}

}  // namespace muster::htcondor
