#include "cli/common/arguments.h"

#include <algorithm>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"

namespace muster::cli {

Arguments::Arguments(const std::string& command, const std::string& usage,
                     const std::string& description)
    : app_(std::make_unique<CLI::App>("", "muster " + command)),
      help_{.name = command, .description = description} {
  const std::string usages = fmt::format("muster {} {}", command, usage);
  for (const std::string_view line : split(usages, '\n')) help_.usages.emplace_back(trim(line));
  app_->set_help_flag("-h,--help");
  app_->allow_extras();
}

Arguments::~Arguments() = default;

void Arguments::flag(const std::string& names, bool& target, const std::string& help) {
  app_->add_flag(names, target);
  describe(names, "", help);
}

void Arguments::option(const std::string& names, const std::string& placeholder,
                       std::optional<std::string>& target, const std::string& help) {
  const auto take = [&target](const CLI::results_t& values) {
    target = values.back();
    return true;
  };
  app_->add_option(names, take)->type_name(placeholder)->take_last();
  describe(names, placeholder, help);
}

void Arguments::repeated(const std::string& names, const std::string& placeholder, Words& target,
                         const std::string& help) {
  const auto take = [&target](const CLI::results_t& values) {
    target = values;
    return true;
  };
  app_->add_option(names, take)->type_name(placeholder)->take_all();
  describe(names, placeholder, help);
}

void Arguments::describe(const std::string& names, const std::string& placeholder,
                         const std::string& help) {
  const auto each = split(names, ',');
  // A heading that is taken up again keeps its first place.
  const auto last = std::ranges::find(help_.options.rbegin(), help_.options.rend(), heading_,
                                      &OptionHelp::heading);
  help_.options.insert(last == help_.options.rend() ? help_.options.end() : last.base(),
                       {{each.begin(), each.end()}, placeholder, help, heading_});
}

Words Arguments::parse(Words words) {
  const std::string see_help = fmt::format("see '{} --help'", app_->get_name());
  std::ranges::reverse(words);
  try {
    app_->parse(words);
  } catch (const CLI::CallForHelp&) {
    throw HelpRequest{help_};
  } catch (const CLI::ArgumentMismatch& error) {
    const std::string_view message = error.what();  // "--jobs: 1 required N missing"
    throw UsageError(message.ends_with("missing")
                         ? fmt::format("{} needs a value", message.substr(0, message.find(':')))
                         : std::string(message),
                     see_help);
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what(), see_help);
  }

  Words rest = app_->remaining();
  std::erase(rest, "--");
  for (const std::string& word : rest) {
    if (word.size() < 2 || word[0] != '-') continue;
    const std::string name = word.substr(0, word.find('='));
    Words known;
    for (const OptionHelp& option : help_.options) known.push_back(option.names.back());
    const std::string guess = suggest(name, known);
    throw UsageError(fmt::format("unknown option '{}'", name),
                     guess.starts_with("did you mean") ? guess : see_help);
  }
  return rest;
}

int64_t parse_count(const std::string& flag, const std::string& text, int64_t least) {
  const auto count = parse_integer(text);
  if (!count || *count < least || *count > INT32_MAX) {
    throw UsageError(fmt::format("{} cannot be '{}'", flag, text),
                     fmt::format("it takes a whole number, {} or more", least));
  }
  return *count;
}

std::string parse_choice(const std::string& flag, const std::string& text, const Words& choices) {
  std::string choice = to_lower(text);
  if (std::ranges::count(choices, choice) == 0) {
    throw UsageError(fmt::format("{} cannot be '{}'", flag, text), suggest(choice, choices));
  }
  return choice;
}

}  // namespace muster::cli
