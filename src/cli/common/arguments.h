// One command's arguments. This is the only user of CLI11, which is slow to compile.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace muster::cli {

using Words = std::vector<std::string>;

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

// Thrown for --help, so a command must do nothing before it has parsed its arguments.
struct HelpRequest {
  CommandHelp help;
};

class Arguments {
 public:
  // `usage` follows "muster COMMAND" in the help.
  Arguments(const std::string& command, const std::string& usage, const std::string& description);
  ~Arguments();

  // `names` is as in "-j,--jobs". The targets must live until parse().
  void heading(std::string text) { heading_ = std::move(text); }
  void flag(const std::string& names, bool& target, const std::string& help);
  void option(const std::string& names, const std::string& placeholder,
              std::optional<std::string>& target, const std::string& help);
  void repeated(const std::string& names, const std::string& placeholder, Words& target,
                const std::string& help);

  // Gives the words that are not options. Throws UsageError or HelpRequest.
  Words parse(Words words);

 private:
  void describe(const std::string& names, const std::string& placeholder, const std::string& help);

  std::unique_ptr<CLI::App> app_;
  CommandHelp help_;
  std::string heading_ = "Options";
};

// Both throw UsageError.
int64_t parse_count(const std::string& flag, const std::string& text, int64_t least);
std::string parse_choice(const std::string& flag, const std::string& text, const Words& choices);

}  // namespace muster::cli
