// What git says about the folder of a campaign.
#pragma once

#include <string>
#include <vector>

namespace muster {

std::string repository_of(const std::string& folder);  // The top folder. Empty outside git.

// What git prints when run in `folder`. Empty if git fails, or is not installed.
std::string git_output(const std::string& folder, std::vector<std::string> words);
bool has_git_hung();  // Once git has hung, it is not called again.

// A patch for `git apply`, without secrets, and empty if nothing has changed. Files are taken
// whole, text first, while they fit into `room` bytes. Those left out are named at the top.
std::string uncommitted_patch(const std::string& root, size_t room);

}  // namespace muster
