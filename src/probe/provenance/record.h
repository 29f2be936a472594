// Notes in a run's folder on where its results come from. No function throws.
#pragma once

#include <string>
#include <vector>

namespace muster {

// Call at each launch, before anything starts. `home` is the campaign's folder. The files of its
// `definition` are copied, since they may be edited afterwards. Without a `command_line`, the
// launch is this process's own.
void record_launch(const std::string& run_dir, const std::string& home,
                   const std::vector<std::string>& definition = {}, const std::string& note = "",
                   const std::vector<std::string>& command_line = {});

std::vector<std::string> own_command_line();

// The latest note that a launch was given, as one line without secrets. Empty if there is none.
std::string latest_note(const std::string& run_dir);

// Call on each host before it runs tasks. Many processes may call it at once.
void record_machine(const std::string& run_dir);

}  // namespace muster
