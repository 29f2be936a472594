#include "formats/jube/tags.h"

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"

namespace muster::jube {
namespace {

constexpr int kDeepestBracket = 100;

class Condition {
 public:
  Condition(std::string_view text, const Tags& tags) : text_(text), rest_(text), tags_(tags) {}

  bool value() {
    const bool result = any(0);
    if (!trim(rest_).empty()) fail();
    return result;
  }

 private:
  bool any(int depth) {
    bool result = either(depth);
    while (take('|') || take(',')) result = either(depth) || result;
    return result;
  }

  bool either(int depth) {
    bool result = all(depth);
    while (take('^')) result = all(depth) != result;
    return result;
  }

  bool all(int depth) {
    bool result = one(depth);
    while (take('+')) result = one(depth) && result;
    return result;
  }

  bool one(int depth) {
    if (depth > kDeepestBracket) fail();
    if (take('!')) return !one(depth + 1);
    if (take('(')) {
      const bool result = any(depth + 1);
      if (!take(')')) fail();
      return result;
    }
    const std::string_view name = rest_.substr(0, rest_.find_first_of("!+^|,() \t\n"));
    if (name.empty()) fail();
    rest_.remove_prefix(name.size());
    return tags_.contains(name);
  }

  bool take(char symbol) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  [[noreturn]] void fail() const {
    throw Error(fmt::format("'{}' is not a condition on tags", text_),
                "join names with + (and), | (or), ^ (either), ! (not) and brackets");
  }

  std::string_view text_;
  std::string_view rest_;
  const Tags& tags_;
};

}  // namespace

bool holds(std::string_view condition, const Tags& tags) {
  return trim(condition).empty() || Condition(condition, tags).value();
}

}  // namespace muster::jube
