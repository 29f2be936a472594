// Regular expressions in Python's flavour.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace muster {

struct RegexFlags {
  bool multiline = false;  // ^ and $ match at every line.
  bool dot_all = false;    // . matches a line end too.
  // Many lines are searched at once, with the result of searching each alone: \s, [^x] and their
  // like do not match a line end, and every anchor refers to the line.
  bool within_lines = false;
  bool growing = false;  // Also compile for search_so_far(), to make that fast.
};

struct RegexMatch {
  // Group 0 is the whole match. A group that took no part is empty. Views into the subject.
  std::vector<std::optional<std::string_view>> groups;
  size_t begin = 0;
  size_t end = 0;
};

// Immutable, cheap to copy, and usable from several threads.
class Regex {
 public:
  // Throws TextError, with the place in `pattern`.
  explicit Regex(std::string_view pattern, RegexFlags flags = {});

  size_t group_count() const;  // Without group 0.
  std::optional<size_t> group_named(std::string_view name) const;

  // The first match that starts at or after `from`. `subject` need not be valid UTF-8. Throws Error
  // where matching takes too much work, since that does not show that there is no match.
  std::optional<RegexMatch> search(std::string_view subject, size_t from = 0) const;

  // Like search(), for a subject that may still grow: gives only a match that more text cannot
  // change. If there is none, moves `from` to the first place where one may yet start.
  std::optional<RegexMatch> search_so_far(std::string_view subject, size_t& from) const;

 private:
  struct Compiled;

  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace muster
