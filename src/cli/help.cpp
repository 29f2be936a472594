#include "cli/help.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "cli/commands.h"

namespace muster::cli {
namespace {

std::string option_line(const OptionHelp& option) {
  constexpr size_t kTextColumn = 26;
  std::string line = "  " + join(option.names, ",");
  if (!option.placeholder.empty()) line += " " + option.placeholder;
  if (line.size() < kTextColumn) return fmt::format("{:{}}{}\n", line, kTextColumn, option.text);
  return fmt::format("{}\n{:{}}{}\n", line, "", kTextColumn, option.text);
}

}  // namespace

std::string overview() {
  std::string text =
      "Muster runs campaigns of experiments, and never loses or repeats work.\n\n"
      "Usage: muster COMMAND [ARGUMENTS]\n\nCommands:\n";
  for (const Subcommand& command : listed_commands()) {
    text += fmt::format("  {:11} {}\n", command.name, command.summary);
  }
  return text +
         "\nTry: muster run -p n=1,2,3 -- echo {{n}}\n"
         "'muster COMMAND --help' explains a command, and 'muster --version' gives the version.\n";
}

std::string help_text(const CommandHelp& help) {
  std::string text =
      fmt::format("Usage: {}\n\n{}\n", join(help.usages, "\n       "), help.description);
  std::string_view heading;
  for (const OptionHelp& option : help.options) {
    if (option.heading != heading) text += fmt::format("\n{}:\n", option.heading);
    heading = option.heading;
    text += option_line(option);
  }
  return text + examples_text(help.name);
}

std::string examples_text(std::string_view command) {
  std::string text;
  for (const Example& example : examples_of(command)) {
    text += fmt::format("  # {}\n  {}\n", example.purpose, example.line);
  }
  return text.empty() ? text : "\nExamples:\n" + text;
}

}  // namespace muster::cli
