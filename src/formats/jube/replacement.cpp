#include "formats/jube/replacement.h"

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "text/regex.h"

namespace muster::jube {
namespace {

void append_replacement(std::string& out, std::string_view replacement, const Regex& regex,
                        const RegexMatch& match) {
  static const Regex escape(R"(\\(?:(\d\d?)|g<(\w+)>|([ntr\\])))");
  size_t from = 0;
  while (const auto found = escape.search(replacement, from)) {
    out += replacement.substr(from, found->begin - from);
    from = found->end;
    if (const auto letter = found->groups[3]) {
      out += "\n\t\r\\"[std::string_view("ntr\\").find(*letter)];
      continue;
    }
    const std::string_view name = found->groups[1].value_or(found->groups[2].value_or(""));
    const auto number = parse_integer(name);
    const size_t group =
        number ? static_cast<size_t>(*number) : regex.group_named(name).value_or(SIZE_MAX);
    if (group >= match.groups.size())
      throw Error(fmt::format("the pattern of a 'sub' has no group {}", name));
    out += match.groups[group].value_or("");
  }
  out += replacement.substr(from);
}

}  // namespace

std::string replace_matches(std::string_view text, std::string_view pattern,
                            std::string_view replacement) {
  const Regex regex(pattern);
  std::string out;
  size_t copied = 0;
  for (size_t from = 0; const auto match = regex.search(text, from);) {
    out += text.substr(copied, match->begin - copied);
    append_replacement(out, replacement, regex, *match);
    copied = match->end;
    from = match->end + (match->begin == match->end ? 1 : 0);
  }
  return out.append(text.substr(copied));
}

}  // namespace muster::jube
