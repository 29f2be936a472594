// muster(1), in roff: each command's help, set into packaging/muster.1.in.

#include <fmt/core.h>

#include "base/strings.h"
#include "cli/commands.h"
#include "cli/embedded.h"
#include "cli/help.h"

namespace muster::cli {
namespace {

// Lines of prose. Dashes and quotes stay ASCII, so that they can be pasted into a shell.
std::string roff(std::string_view text) {
  std::string out;
  for (const std::string_view line : split(text, '\n')) {
    std::string escaped = replace_all(std::string(line), "\\", "\\e");
    escaped = replace_all(replace_all(escaped, "-", "\\-"), "'", "\\(aq");
    escaped = replace_all(replace_all(escaped, "~", "\\(ti"), "\"", "\\(dq");
    out += line.empty() ? ".PP\n" : (line.starts_with('.') ? "\\&" : "") + escaped + "\n";
  }
  return out;
}

std::string roff_options(const CommandHelp& help) {
  std::string out;
  std::string_view heading;
  for (const OptionHelp& option : help.options) {
    if (option.heading != heading) out += ".PP\n" + roff(option.heading + ":");
    heading = option.heading;
    out += fmt::format(".TP\n\\fB{}\\fR", trim(roff(join(option.names, ", "))));
    if (!option.placeholder.empty())
      out += fmt::format(" \\fI{}\\fR", trim(roff(option.placeholder)));
    out += "\n" + roff(option.text);
  }
  return out;
}

std::string roff_command(const CommandHelp& help) {
  std::string out =
      fmt::format(".SS muster {}\n.nf\n{}.fi\n.PP\n{}{}", help.name, roff(join(help.usages, "\n")),
                  roff(help.description), roff_options(help));
  for (const Example& example : examples_of(help.name)) {
    out += fmt::format(".PP\n{}.RS 4\n.nf\n{}.fi\n.RE\n", roff(fmt::format("{}:", example.purpose)),
                       roff(example.line));
  }
  return out;
}

}  // namespace

std::string man_page() {
  std::string commands;
  for (const Subcommand& command : listed_commands()) commands += roff_command(help_of(command));
  return replace_all(replace_all(kManPageFrame, "@VERSION@", kVersion), "@COMMANDS@\n", commands);
}

}  // namespace muster::cli
