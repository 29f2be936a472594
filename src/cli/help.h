// What a command says of itself. Its --help, the man page and completion are all made from this,
// and this from the calls that declare its options, so none of them can drift from what it accepts.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace muster::cli {

struct OptionHelp {
  std::vector<std::string> names;  // The long one is last.
  std::string placeholder;         // Empty for a flag.
  std::string text;
  std::string heading;
};

struct CommandHelp {
  std::string name;
  std::vector<std::string> usages;  // Each starts with "muster NAME".
  std::string description;
  std::vector<OptionHelp> options;
};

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
