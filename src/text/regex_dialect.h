// Rewrites a pattern in Python's flavour for PCRE2. Private to this module.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace muster {

struct PcrePattern {
  std::string text;
  std::vector<size_t> origins;  // For each byte of `text`, its offset in the Python pattern.
  bool ascii = false;           // (?a) was given, so \w, \d and \s are not to know Unicode.
};

// Mistakes are passed on for PCRE2 to find. For `within_lines`, see RegexFlags.
PcrePattern translate_python_regex(std::string_view pattern, bool within_lines);

}  // namespace muster
