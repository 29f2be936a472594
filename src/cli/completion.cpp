// Completion in shells. The scripts know no option, and at each Tab ask `muster complete`.

#include <algorithm>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "cli/commands.h"
#include "cli/embedded.h"
#include "model/progress.h"

namespace muster::cli {
namespace {

struct Completion {
  std::string word;
  std::string meaning;
};

// With no value, as opposed to an empty list, the shell offers the names of files.
using Completions = std::optional<std::vector<Completion>>;

Words separated(std::string_view text, char separator) {
  Words words;
  for (const std::string_view word : split(text, separator)) words.emplace_back(trim(word));
  return words;
}

// Help gives an option's choices as its placeholder, "changed|all", or as its text, "table (the
// default), csv or json".
Words choices_in(const OptionHelp& option) {
  if (option.names.back() == "--state") {
    Words states = {"stale"};
    for (const State state : kStates) states.emplace_back(name_of(state));
    return states;
  }
  const auto are_choices = [](const Words& words) {
    return std::ranges::all_of(words, [](const std::string& word) {
      return is_identifier(word) && word == to_lower(word);
    });
  };
  if (Words words = separated(option.placeholder, '|'); are_choices(words)) return words;
  const std::string list = replace_all(replace_all(option.text, " (the default)", ""), " or ", ",");
  if (Words words = separated(list, ','); are_choices(words)) return words;
  return {};
}

// `before` is what the word has ahead of the value: "--on=", or "failed," in a list.
Completions complete_value(const OptionHelp& option, std::string_view before) {
  for (const std::string_view path : {"FILE", "FOLDER", "DIR", "RUN"}) {
    if (option.placeholder.starts_with(path)) return std::nullopt;
  }
  std::vector<Completion> found;
  for (const std::string& choice : choices_in(option)) {
    found.push_back({fmt::format("{}{}", before, choice)});
  }
  return found;
}

Completions complete_arguments(const CommandHelp& help, const std::string& previous,
                               const std::string& current) {
  const auto with_value = [&](const std::string& name) {
    const auto found = std::ranges::find_if(help.options, [&](const OptionHelp& option) {
      return !option.placeholder.empty() && std::ranges::count(option.names, name) > 0;
    });
    return found != help.options.end() ? &*found : nullptr;
  };
  const OptionHelp* option = with_value(previous);
  if (option == nullptr && current.find('=') != std::string::npos) {
    option = with_value(current.substr(0, current.find('=')));
  }
  if (option != nullptr) {
    return complete_value(*option, current.substr(0, current.find_last_of("=,") + 1));
  }
  if (!current.starts_with('-')) {
    if (help.name != "completion") return std::nullopt;
    return std::vector<Completion>{{"bash"}, {"fish"}, {"zsh"}};
  }
  std::vector<Completion> found = {{"--help", "Explain the command"}};
  for (const OptionHelp& each : help.options) found.push_back({each.names.back(), each.text});
  return found;
}

Completions complete_line(const Words& words) {
  const std::vector<Subcommand> commands = listed_commands();
  if (words.size() == 1 && words[0].starts_with('-')) {
    return std::vector<Completion>{{"--help", "List the commands"},
                                   {"--version", "Print the version"}};
  }
  if (words.size() == 1 || (words.size() == 2 && words[0] == "help")) {
    std::vector<Completion> found;
    found.reserve(commands.size());
    for (const Subcommand& command : commands) {
      found.push_back({std::string(command.name), std::string(command.summary)});
    }
    return found;
  }
  const auto command = std::ranges::find(commands, words.front(), &Subcommand::name);
  const bool is_users_command = std::find(words.begin(), words.end() - 1, "--") != words.end() - 1;
  if (command == commands.end() || is_users_command) return std::nullopt;
  return complete_arguments(help_of(*command), words[words.size() - 2], words.back());
}

}  // namespace

Exit complete_command(const Words& words) {
  const Completions found = words.empty() ? std::nullopt : complete_line(words);
  if (!found) return Exit::kTaskFailed;
  std::string lines;
  for (const auto& [word, meaning] : *found) {
    if (word.starts_with(words.back())) lines += fmt::format("{}\t{}\n", word, meaning);
  }
  return print_data(lines);
}

Exit completion_command(const Words& words) {
  Arguments arguments("completion", "bash|zsh|fish",
                      "Prints the script with which a shell completes Muster's commands and "
                      "options.\nAn installed Muster has these in place already.");
  const Words rest = arguments.parse(words);
  if (rest.size() != 1) throw UsageError("name one shell", "bash, zsh or fish");
  const std::string shell = parse_choice("the shell", rest.front(), {"bash", "zsh", "fish"});
  if (shell == "bash") return print_data(kBashCompletion);
  return print_data(shell == "zsh" ? kZshCompletion : kFishCompletion);
}

}  // namespace muster::cli
