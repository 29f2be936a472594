// What the command line adds to a campaign file, or says in place of one.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/diagnostics.h"
#include "text/yaml.h"

namespace muster::native {

struct OneLiner {
  std::vector<std::string> command;  // One word with blanks in it is a shell script.
  std::vector<std::string> params;   // "NAME=V1,V2", each name once.
  std::vector<std::string> metrics;  // "NAME=PATTERN"
  std::vector<std::pair<std::string, std::string>> settings;  // As in a file: {"time", "2h"}.
};

// The campaign that a file would have to hold to say the same.
yaml::Node campaign_from(const OneLiner& line, Diagnostics& diagnostics);

// The program's name and a digest of the command, so that the same line resumes its run and another
// line does not.
std::string default_name(const OneLiner& line);

// Gives the parameter in "NAME=V1,V2" those values, wherever the campaign has it.
void override_param(yaml::Node& campaign, const std::string& assignment, Diagnostics& diagnostics);

}  // namespace muster::native
