#include "formats/htcondor/classad/operators.h"

#include <cmath>

namespace muster::classad {
namespace {

// Integers wrap around, as they do in HTCondor.
Value wrapped(uint64_t bits) { return Value::integer(static_cast<int64_t>(bits)); }

bool is_comparison(std::string_view op) {
  return op == "==" || op == "!=" || op == "<" || op == "<=" || op == ">" || op == ">=";
}

template <typename T>
Value compare(std::string_view op, T a, T b) {
  if (op == "==" || op == "!=") return Value::boolean((a == b) == (op == "=="));
  if (op.front() == '<') return Value::boolean(op == "<" ? a < b : a <= b);
  return Value::boolean(op == ">" ? a > b : a >= b);
}

Value identity(const Value& left, const Value& right, bool is_wanted) {
  if ((left.as_list() != nullptr && right.as_list() != nullptr) ||
      (left.as_record() != nullptr && right.as_record() != nullptr)) {
    return Value::error();
  }
  const bool are_reals = left.as_real() != nullptr && right.as_real() != nullptr;
  const bool is_same =
      are_reals ? left.number() == right.number() : left.literal() == right.literal();
  return Value::boolean(is_same == is_wanted);
}

Value on_bits(std::string_view op, int64_t a, int64_t b) {
  if (op == "&") return Value::integer(a & b);
  if (op == "|") return Value::integer(a | b);
  if (op == "^") return Value::integer(a ^ b);
  const auto bits = static_cast<uint64_t>(a);
  const int shift = static_cast<int>(b & 63);
  if (op == ">>") return Value::integer(a >> shift);
  return wrapped(op == "<<" ? bits << shift : bits >> shift);
}

Value on_integers(char op, int64_t a, int64_t b) {
  const auto x = static_cast<uint64_t>(a);
  const auto y = static_cast<uint64_t>(b);
  if (op == '+') return wrapped(x + y);
  if (op == '-') return wrapped(x - y);
  if (op == '*') return wrapped(x * y);
  if (b == 0) return Value::error();
  if (b == -1) return wrapped(op == '/' ? -x : 0);  // The least integer would trap.
  return Value::integer(op == '/' ? a / b : a % b);
}

Value on_reals(char op, double a, double b) {
  if (op == '%') return Value::error();
  const double result = op == '+' ? a + b : op == '-' ? a - b : op == '*' ? a * b : a / b;
  return result == HUGE_VAL ? Value::error() : Value::real(result);
}

}  // namespace

Value apply_unary(std::string_view op, const Value& operand) {
  if (operand.is_undefined()) return operand;
  if (op == "!") return operand.truth() ? Value::boolean(!operand.is_true()) : Value::error();
  if (op == "+") return operand.number() ? operand : Value::error();
  if (const int64_t* whole = operand.as_integer()) {
    return op == "~" ? Value::integer(~*whole) : wrapped(-static_cast<uint64_t>(*whole));
  }
  const double* fraction = operand.as_real();
  return fraction != nullptr && op == "-" ? Value::real(-*fraction) : Value::error();
}

Value apply_binary(std::string_view op, const Value& left, const Value& right) {
  if (op == "=?=" || op == "=!=") return identity(left, right, op == "=?=");
  if (left.is_error() || right.is_error()) return Value::error();
  if (left.is_undefined() || right.is_undefined()) return {};
  if (left.as_string() != nullptr && right.as_string() != nullptr && is_comparison(op)) {
    return compare(op, compare_ignoring_case(*left.as_string(), *right.as_string()), 0);
  }
  const auto a = left.number();
  const auto b = right.number();
  if (!a || !b) return Value::error();

  const bool is_real = left.as_real() != nullptr || right.as_real() != nullptr;
  const int64_t x = left.whole_number().value_or(0);
  const int64_t y = right.whole_number().value_or(0);
  if (is_comparison(op)) return is_real ? compare(op, *a, *b) : compare(op, x, y);
  if (op.find_first_of("+-*/%") != std::string_view::npos) {
    return is_real ? on_reals(op.front(), *a, *b) : on_integers(op.front(), x, y);
  }
  return left.as_integer() != nullptr && right.as_integer() != nullptr ? on_bits(op, x, y)
                                                                       : Value::error();
}

}  // namespace muster::classad
