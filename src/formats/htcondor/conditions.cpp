#include "formats/htcondor/conditions.h"

#include <array>

#include "base/mistake.h"
#include "base/strings.h"
#include "formats/htcondor/classad/operators.h"
#include "formats/htcondor/quoting.h"

namespace muster::htcondor {
namespace {

// The release of HTCondor whose language this is.
constexpr std::array<int64_t, 3> kVersion = {25, 7, 2};

// Evaluates a test such as ">= 9.0". Parts that are left out are not compared.
std::optional<bool> is_version(std::string_view test) {
  const std::string_view op = test.substr(0, test.find_first_not_of("<>=!"));
  const std::vector<std::string_view> parts = split(trim(test.substr(op.size())), '.');
  const bool is_operator = op == "<" || op == ">" || (op.size() == 2 && op.back() == '=');
  if (!is_operator || parts.size() < 2 || parts.size() > kVersion.size()) return std::nullopt;
  int order = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    const auto number = parse_integer(parts[i]);
    if (!number) return std::nullopt;
    if (order == 0 && kVersion[i] != *number) order = kVersion[i] < *number ? -1 : 1;
  }
  return classad::apply_binary(op, classad::Value::integer(order), classad::Value::integer(0))
      .is_true();
}

std::optional<bool> truth_of(std::string_view test, Expander& expander) {
  if (test.empty()) return false;
  std::string_view rest = test;
  const std::string word = to_lower(take_word(rest, "<>=!"));
  if (word == "version") return is_version(rest);
  if (word != "defined") return parse_boolean(test);
  if (rest.empty()) return false;
  const bool is_literal =
      parse_boolean(rest).has_value() && to_lower(rest) != "t" && to_lower(rest) != "f";
  if (is_literal) return true;
  return is_macro_name(rest) ? std::optional(expander.is_defined(rest)) : std::nullopt;
}

bool is_true(std::string_view condition, const Line& line, Expander& expander) {
  const std::string expanded = expander.expand(condition, line.span);
  const std::string_view test = trim(expanded);
  const bool is_negated = test.starts_with('!');
  const auto truth = truth_of(trim(test.substr(is_negated ? 1 : 0)), expander);
  if (truth && !condition.empty()) return *truth != is_negated;
  throw Mistake(line.span_of(condition), fmt::format("'{}' cannot be a condition", test),
                "'if' takes true, false, a number, 'defined NAME' or 'version >= 9.0'; to compare, "
                "put the test in a macro and write $INT(that)");
}

}  // namespace

bool Conditions::take(const Line& line, Expander& expander) {
  std::string_view rest = line.text;
  std::string word = to_lower(take_word(rest));
  if (word == "if") {
    open_.push_back({.span = line.span, .is_settled = !hold()});
  } else if (word != "elif" && word != "else" && word != "endif") {
    return false;
  } else if (open_.empty()) {
    throw Mistake(line.span, fmt::format("this '{}' has no 'if'", word));
  } else if (word == "endif") {
    open_.pop_back();
    return true;
  }

  Branch& branch = open_.back();
  if (branch.is_else)
    throw Mistake(line.span, fmt::format("this '{}' comes after an 'else'", word));
  if (word == "else" && to_lower(take_word(rest)) == "if") word = "elif";
  branch.is_else = word == "else";
  branch.holds = false;
  if (std::exchange(branch.is_settled, true)) return true;
  branch.holds = branch.is_settled = branch.is_else || is_true(rest, line, expander);
  return true;
}

void Conditions::end_of_file() const {
  if (!open_.empty())
    throw Mistake(open_.back().span, "this 'if' is never closed", "end it with a line 'endif'");
}

}  // namespace muster::htcondor
