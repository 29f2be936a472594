// A task that runs from a copy of the code creates its files in a workspace. Other tasks write
// there through links, and when the task ends, its files move to the real folders under their
// hands.
#pragma once

#include <string>

namespace muster::logs {

// Where `path` is, or will be once its workspace has been delivered.
std::string delivered_path(const std::string& path);

std::string present_path(const std::string& path);  // `path`, unless that has been delivered.

}  // namespace muster::logs
