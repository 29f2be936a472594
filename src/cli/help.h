// A command's --help, the man page and completion are all made from the calls that declare the
// command's options, so the help cannot drift from what the command accepts.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/common/arguments.h"

namespace muster::cli {

struct Example {
  std::string_view command;
  std::string_view line;
  std::string_view purpose;
};

std::vector<Example> examples_of(std::string_view command);

// For the terminal.
std::string overview();
std::string help_text(const CommandHelp& help);
std::string examples_text(std::string_view command);

std::string man_page();

}  // namespace muster::cli
