#include "text/variable_uses.h"

#include <algorithm>

#include "base/strings.h"
#include "text/regex.h"

namespace muster {
namespace {

constexpr size_t kLongestLineSearched = 10'000;

// The first match's first group, line by line and without remarks. NAME in `pattern` is the name.
std::optional<size_t> find_in_code(std::string_view text, const std::string& pattern,
                                   std::string_view name) {
  static const Regex remark(R"((?:^|\s)#)");
  if (!is_identifier(name) || text.find(name) == kNowhere) return std::nullopt;
  const Regex regex(replace_all(pattern, "NAME", name));
  for (std::string_view line : split(text, '\n')) {
    if (line.find(name) == kNowhere) continue;
    line = line.substr(0, kLongestLineSearched);
    if (const auto start = remark.search(line)) line = line.substr(0, start->begin);
    if (const auto match = regex.search(line))
      return match->groups[1].value_or(line).data() - text.data();
  }
  return std::nullopt;
}

std::optional<size_t> first_read(std::string_view text, std::string_view name) {
  return find_in_code(
      text, R"((?:\$\{?[#!]?|\(\([^)]*?\b|\b(?i:(?:get)?env(?:iron|var)?)\b.*?\b|-v\s+)(NAME)\b)",
      name);
}

}  // namespace

bool reads_variable(std::string_view text, std::string_view name) {
  return first_read(text, name).has_value();
}

std::optional<size_t> overrides_variable(std::string_view text, std::string_view name) {
  const auto set = find_in_code(
      text,
      R"((?:^|[;&|])\s*(?:(?:export|readonly|declare(?:\s+-\w+)*)\s+)?(?:\w+=\S*\s+)*(NAME)=)",
      name);
  if (!set) return std::nullopt;
  // The value that is assigned may itself be made of the old one.
  const size_t end = std::min(text.find_first_of(";\n", *set), text.size());
  return first_read(text.substr(0, end), name) ? std::nullopt : set;
}

bool has_default_for(std::string_view text, std::string_view name) {
  return find_in_code(text, R"(\$\{(NAME):?[-=?])", name).has_value();
}

bool describes_surroundings(std::string_view name) {
  static const Regex names(
      "^(?:S(?:LURM|BATCH|RUN|ALLOC|SH)|MUSTER|CUDA|CONDA|LMOD|MODULE|XDG|LC|OMP|BASH|VIRTUAL)|"
      "^(?:USER|LOGNAME|HOST(?:NAME)?|SHELL|SHLVL|TERM|LANG|DISPLAY|(?:OLD)?PWD|PS1|_)$|"
      "PATH|HOME|TMP|SCRATCH");
  return names.search(name).has_value();
}

}  // namespace muster
