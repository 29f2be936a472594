// Where Python imports the user's own code from, besides the folder of the script.
#pragma once

#include <set>
#include <string>

namespace muster {

// The folders that "pip install -e" has tied into an environment: that of this shell, one that lies
// in `home`, or one that `named` leads to, as "env/bin/activate" or the name of a conda one does.
std::set<std::string> editable_folders(const std::string& home, const std::set<std::string>& named);

}  // namespace muster
