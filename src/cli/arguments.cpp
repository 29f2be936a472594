#include "cli/arguments.h"

#include <algorithm>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "report/output.h"

namespace muster::cli {
namespace {

constexpr size_t kHelpColumn = 26;

// The command's own text stands in for the library's first lines.
class OptionsOnly : public CLI::Formatter {
 public:
  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return "";
  }
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_type_name().empty() ? "" : " " + option->get_type_name();
  }
};

// Versions of the library differ in how many blank lines they put between groups.
std::string without_double_gaps(std::string_view help) {
  std::string text(trim(help));
  while (text.find("\n\n\n") != std::string::npos) text = replace_all(text, "\n\n\n", "\n\n");
  return text;
}

}  // namespace

Arguments::Arguments(const std::string& command, const std::string& usage,
                     const std::string& description)
    : app_(std::make_unique<CLI::App>("", "muster " + command)),
      help_(fmt::format("Usage: muster {} {}\n\n{}\n", command, usage, description)) {
  app_->formatter(std::make_shared<OptionsOnly>())->get_formatter()->column_width(kHelpColumn);
  app_->set_help_flag("-h,--help", "Show this help")->group("");
  app_->allow_extras();
}

Arguments::~Arguments() = default;

void Arguments::flag(const std::string& names, bool& target, const std::string& help) {
  app_->add_flag(names, target, help)->group(heading_);
  long_names_.emplace_back(split(names, ',').back());
}

void Arguments::option(const std::string& names, const std::string& placeholder,
                       std::optional<std::string>& target, const std::string& help) {
  const auto take = [&target](const CLI::results_t& values) {
    target = values.back();
    return true;
  };
  app_->add_option(names, take, help)->type_name(placeholder)->take_last()->group(heading_);
  long_names_.emplace_back(split(names, ',').back());
}

void Arguments::repeated(const std::string& names, const std::string& placeholder, Words& target,
                         const std::string& help) {
  const auto take = [&target](const CLI::results_t& values) {
    target = values;
    return true;
  };
  app_->add_option(names, take, help)->type_name(placeholder)->take_all()->group(heading_);
  long_names_.emplace_back(split(names, ',').back());
}

Words Arguments::parse(Words words) {
  const std::string see_help = fmt::format("see '{} --help'", app_->get_name());
  std::ranges::reverse(words);
  try {
    app_->parse(words);
  } catch (const CLI::CallForHelp&) {
    Output output;
    output.write(fmt::format("{}\n{}\n", help_, without_double_gaps(app_->help())));
    output.flush();
    throw HelpShown();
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
    const std::string guess = suggest(name, long_names_);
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
