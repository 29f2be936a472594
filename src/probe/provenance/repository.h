// What git says about the folder of a campaign.
#pragma once

#include <string>
#include <vector>

namespace muster {

std::string repository_of(const std::string& folder);  // Its top folder. Empty if there is none.

// Empty if git fails, or is not there.
std::string git_output(const std::string& folder, std::vector<std::string> words);
bool has_git_hung();  // It is then not called again.

// For `git apply`, without secrets, and empty if nothing has changed. Files are taken whole, text
// first, while they fit into `room` bytes. Those that are left out are named at the top.
std::string uncommitted_patch(const std::string& root, size_t room);

}  // namespace muster
