#include "cli/jube/options.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"

namespace muster::cli::jube_cli {
namespace {

using Takes = Option::Takes;

bool is_option(std::string_view word) {
  return word.size() > 1 && word[0] == '-' && !parse_number(word) &&
         word.substr(0, word.find('=')).find(' ') == std::string_view::npos;
}

const Option& find_long(std::span<const Option> options, std::string_view name) {
  Words all;
  Words fitting;
  const Option* found = nullptr;
  for (const Option& option : options) {
    if (option.name == name) return option;
    all.push_back(fmt::format("--{}", option.name));
    if (!option.name.starts_with(name)) continue;
    fitting.push_back(all.back());
    found = &option;
  }
  const std::string flag = fmt::format("--{}", name);
  if (fitting.size() > 1)
    throw UsageError(fmt::format("'{}' could be {}", flag, join(fitting, " or ")));
  if (found == nullptr)
    throw UsageError(fmt::format("unknown option '{}'", flag), suggest(flag, all));
  return *found;
}

const Option& find_short(std::span<const Option> options, char letter) {
  const auto found = std::ranges::find(options, letter, &Option::letter);
  if (found == options.end())
    throw UsageError(fmt::format("unknown option '-{}'", letter), "--help lists them");
  return *found;
}

}  // namespace

Given::Given(std::span<const Option> options, std::span<const std::string> words) {
  for (size_t next = 0; next < words.size();) {
    std::string_view word = words[next++];
    if (word == "--") {
      operands_.insert(operands_.end(), words.begin() + static_cast<ptrdiff_t>(next), words.end());
      return;
    }
    if (!is_option(word)) {
      operands_.emplace_back(word);
      continue;
    }
    const Option* option = nullptr;
    if (word.starts_with("--")) {
      const size_t equals = std::min(word.find('='), word.size());
      option = &find_long(options, word.substr(2, equals - 2));
      word.remove_prefix(equals);
    } else {
      word.remove_prefix(1);
      do {
        option = &find_short(options, word.front());
        values_[option->name];
        word.remove_prefix(1);
      } while (option->takes == Takes::kNothing && !word.empty());
    }

    Words& values = values_[option->name];
    const size_t before = values.size();
    if (option->takes == Takes::kNothing) continue;
    if (!word.empty()) {
      values.emplace_back(word.substr(word.starts_with('=') ? 1 : 0));
      continue;
    }
    const bool takes_many = option->takes == Takes::kSome || option->takes == Takes::kAny;
    while (next < words.size() && !is_option(words[next]) &&
           (takes_many || values.size() == before)) {
      values.push_back(words[next++]);
    }
    if (values.size() == before &&
        (option->takes == Takes::kOne || option->takes == Takes::kSome)) {
      throw UsageError(fmt::format("--{} needs {}", option->name, option->placeholder));
    }
  }
}

Words Given::all(std::string_view name) const {
  const auto found = values_.find(name);
  return found != values_.end() ? found->second : Words();
}

std::optional<std::string> Given::one(std::string_view name) const {
  const Words values = all(name);
  return values.empty() ? std::nullopt : std::optional(values.back());
}

std::vector<int64_t> Given::numbers(std::string_view name) const {
  std::vector<int64_t> numbers;
  for (const std::string& word : all(name)) {
    const auto number = parse_integer(word);
    if (!number || *number < 0)
      throw UsageError(fmt::format("--{} takes whole numbers, and '{}' is none", name, word));
    numbers.push_back(*number);
  }
  return numbers;
}

std::string describe(std::span<const Option> options) {
  std::string text;
  for (const Option& option : options) {
    const bool takes_many = option.takes == Takes::kSome || option.takes == Takes::kAny;
    const std::string names = fmt::format(
        "{} --{} {}{}", option.letter != '\0' ? fmt::format("-{},", option.letter) : "   ",
        option.name, option.placeholder, takes_many ? "..." : "");
    text += fmt::format("  {:36} {}\n", names, option.help);
  }
  return text;
}

}  // namespace muster::cli::jube_cli
