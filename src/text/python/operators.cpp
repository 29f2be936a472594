#include "text/python/operators.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "text/python/arithmetic.h"
#include "text/python/comparison.h"
#include "text/python/containers.h"
#include "text/python/failure.h"
#include "text/python/interpolation.h"

namespace muster::python {
namespace {

std::vector<Value> concatenated(std::vector<Value> first, const std::vector<Value>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Value repeated(const Value& part, int64_t count) {
  // The count is clamped to just over the largest limit, so the products below cannot overflow.
  const auto times = static_cast<size_t>(std::clamp<int64_t>(count, 0, kLongestText + 1));
  if (!part.truthy()) return part;
  if (part.is_string()) {
    const size_t length = part.as_string().size() * times;
    check_text_length(length);
    std::string text = part.as_string();
    while (text.size() < length) text += text;
    return Value::string(text.substr(0, length));
  }
  check_item_count(part.items().size() * times);
  std::vector<Value> items;
  items.reserve(part.items().size() * times);
  for (size_t i = 0; i < times; ++i) items = concatenated(std::move(items), part.items());
  return sequence_like(part, std::move(items));
}

Value merged(const Value& a, const Value& b) {
  Entries entries;
  add_entries(entries, a);
  add_entries(entries, b);
  return Value::dict(std::move(entries));
}

bool is_repeatable(const Value& value) { return value.is_string() || value.is_sequence(); }

// The operators that work on something other than two numbers.
Value combine(Operator op, const Value& a, const Value& b, Budget& budget) {
  if (op == Operator::kAdd && a.type() == b.type()) {
    if (a.is_string()) return Value::string(a.as_string() + b.as_string());
    if (a.is_sequence()) return sequence_like(a, concatenated(a.items(), b.items()));
  }
  if (op == Operator::kMultiply) {
    if (is_repeatable(a) && b.is_integral()) return repeated(a, b.as_integer());
    if (a.is_integral() && is_repeatable(b)) return repeated(b, a.as_integer());
  }
  if (op == Operator::kModulo && a.is_string()) {
    return Value::string(fill_percents(a.as_string(), b, budget));
  }
  if (op == Operator::kBitOr && a.is_dict() && b.is_dict()) return merged(a, b);
  fail(
      fmt::format("cannot use '{}' between {} and {}", symbol_of(op), a.type_name(), b.type_name()),
      conversion_hint(a, b));
}

}  // namespace

std::string_view symbol_of(Operator op) {
  constexpr auto kSymbols = std::to_array<std::string_view>(
      {"or", "and", "not", "==", "!=", "<", "<=", ">", ">=", "in", "not in", "is", "is not",
       "|",  "^",   "&",   "<<", ">>", "+", "-",  "*", "/",  "//", "%",      "~",  "**"});
  static_assert(kSymbols.size() == static_cast<size_t>(Operator::kPower) + 1);
  return kSymbols[static_cast<size_t>(op)];
}

Value apply_prefix(Operator op, const Value& operand) {
  if (op == Operator::kNot) return Value::boolean(!operand.truthy());
  if (operand.is_integral()) {
    if (op == Operator::kInvert) return Value::integer(~operand.as_integer());
    return calculate_integers(op, 0, operand.as_integer());
  }
  if (!operand.is_number() || op == Operator::kInvert) {
    fail(fmt::format("cannot use '{}' on {}", symbol_of(op), operand.type_name()),
         conversion_hint(operand, Value::integer(0)));
  }
  return Value::real(op == Operator::kSubtract ? -operand.as_float() : operand.as_float());
}

bool compare(Operator op, const Value& a, const Value& b, Budget& budget) {
  budget.read(a);
  switch (op) {
    case Operator::kEqual: return equal(a, b);
    case Operator::kNotEqual: return !equal(a, b);
    case Operator::kLess: return std::is_lt(order(a, b));
    case Operator::kLessOrEqual: return std::is_lteq(order(a, b));
    case Operator::kGreater: return std::is_gt(order(a, b));
    case Operator::kGreaterOrEqual: return std::is_gteq(order(a, b));
    case Operator::kIn: return contains(b, a, budget);
    case Operator::kNotIn: return !contains(b, a, budget);
    default: return (a.type() == b.type() && same_item(a, b)) == (op == Operator::kIs);
  }
}

Value calculate(Operator op, const Value& a, const Value& b, Budget& budget) {
  if (a.is_number() && b.is_number()) return calculate_numbers(op, a, b, budget);
  budget.read(a);
  budget.read(b);
  return budget.admit(combine(op, a, b, budget));
}

}  // namespace muster::python
