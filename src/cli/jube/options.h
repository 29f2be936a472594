// JUBE's command line, which has the habits of Python's argparse: an option may take several words,
// and its long name may be shortened.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/common/arguments.h"

namespace muster::cli::jube_cli {

struct Option {
  enum class Takes { kNothing, kOne, kOneOrNone, kSome, kAny };

  char letter = '\0';
  std::string_view name;  // Without its dashes.
  Takes takes = Takes::kNothing;
  std::string_view placeholder;
  std::string_view help;
};

class Given {
 public:
  // Throws UsageError.
  Given(std::span<const Option> options, std::span<const std::string> words);

  const Words& operands() const { return operands_; }
  bool has(std::string_view name) const { return values_.contains(name); }
  Words all(std::string_view name) const;
  std::optional<std::string> one(std::string_view name) const;
  std::vector<int64_t> numbers(std::string_view name) const;  // Throws UsageError.

 private:
  Words operands_;
  std::map<std::string_view, Words> values_;
};

std::string describe(std::span<const Option> options);

}  // namespace muster::cli::jube_cli
