#include "text/python/arithmetic.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "text/python/failure.h"

namespace muster::python {
namespace {

__extension__ using Wide = __int128;  // Holds any sum or product of two int64_t.

[[noreturn]] void fail_overflow() {
  fail("the result does not fit in a 64-bit integer", "calculate with floats, as in 2.0 ** 70");
}

int64_t narrowed(Wide number) {
  if (number < INT64_MIN || number > INT64_MAX) fail_overflow();
  return static_cast<int64_t>(number);
}

void check_divisor(double divisor) {
  if (divisor == 0) fail("division by zero", "guard it, as in: a / b if b else 0");
}

// The remainder takes the sign of the divisor.
Wide modulo(Wide a, Wide b) {
  check_divisor(static_cast<double>(b));
  const Wide remainder = a % b;
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

int64_t integer_power(int64_t base, int64_t exponent) {
  if (base == -1) return exponent % 2 == 0 ? 1 : -1;
  if (base == 0 || base == 1) return exponent == 0 ? 1 : base;
  int64_t result = 1;
  for (; exponent > 0; --exponent) result = narrowed(Wide{result} * base);  // At most 64 rounds.
  return result;
}

int64_t shifted(Operator op, int64_t bits, int64_t distance) {
  if (distance < 0) fail("cannot shift by a negative number of bits");
  if (op == Operator::kShiftRight) return bits >> std::min<int64_t>(distance, 63);
  return narrowed(Wide{bits} * (Wide{1} << std::min<int64_t>(distance, 64)));
}

double quotient(int64_t a, int64_t b) {
  check_divisor(static_cast<double>(b));
  const auto fits_a_double = [](int64_t n) { return n >= -(1LL << 53) && n <= 1LL << 53; };
  if (fits_a_double(a) && fits_a_double(b)) return static_cast<double>(a) / static_cast<double>(b);
  return static_cast<double>(static_cast<long double>(a) / static_cast<long double>(b));
}

double float_power(double base, double exponent) {
  const double result = std::pow(base, exponent);
  if (std::isfinite(result) || !std::isfinite(base) || !std::isfinite(exponent)) return result;
  check_divisor(base);
  if (base < 0 && exponent != std::trunc(exponent)) {
    fail("a negative number has no real fractional power", "take abs() of it first");
  }
  fail("the result is too large for a float");
}

// `//` and `%` both come from the exact fmod(): floor(1 / 0.1) would be 10, where 1 // 0.1 is 9.
double divide_floats(Operator op, double a, double b, Budget& budget) {
  check_divisor(b);
  int a_exponent = 0;
  int b_exponent = 0;
  std::frexp(a, &a_exponent);
  std::frexp(b, &b_exponent);
  budget.spend(std::max(0, a_exponent - b_exponent) / 8);  // fmod() works bit by bit.

  double remainder = std::fmod(a, b);
  double whole = (a - remainder) / b;
  if (remainder != 0 && (remainder < 0) != (b < 0)) {
    remainder += b;
    whole -= 1;
  }
  if (op == Operator::kModulo) return remainder == 0 ? std::copysign(0.0, b) : remainder;
  if (whole == 0) return std::copysign(0.0, a / b);
  return whole - std::floor(whole) > 0.5 ? std::ceil(whole) : std::floor(whole);
}

double calculate_floats(Operator op, double a, double b, Budget& budget) {
  switch (op) {
    case Operator::kAdd: return a + b;
    case Operator::kSubtract: return a - b;
    case Operator::kMultiply: return a * b;
    case Operator::kDivide: check_divisor(b); return a / b;
    case Operator::kFloorDivide:
    case Operator::kModulo: return divide_floats(op, a, b, budget);
    case Operator::kPower: return float_power(a, b);
    default:
      fail(fmt::format("'{}' works on integers, not on floats", symbol_of(op)),
           op == Operator::kBitXor ? "a power is written with '**'" : "convert with int()");
  }
}

int64_t whole_result(Operator op, int64_t a, int64_t b) {
  switch (op) {
    case Operator::kAdd: return narrowed(Wide{a} + b);
    case Operator::kSubtract: return narrowed(Wide{a} - b);
    case Operator::kMultiply: return narrowed(Wide{a} * b);
    case Operator::kFloorDivide: {
      const Wide multiple = a - modulo(a, b);
      return narrowed(multiple / b);
    }
    case Operator::kModulo: return narrowed(modulo(a, b));
    case Operator::kPower: return integer_power(a, b);
    case Operator::kBitOr: return a | b;
    case Operator::kBitXor: return a ^ b;
    case Operator::kBitAnd: return a & b;
    default: return shifted(op, a, b);
  }
}

}  // namespace

Value calculate_numbers(Operator op, const Value& a, const Value& b, Budget& budget) {
  if (!a.is_integral() || !b.is_integral()) {
    return Value::real(calculate_floats(op, a.as_float(), b.as_float(), budget));
  }
  Value result = calculate_integers(op, a.as_integer(), b.as_integer());
  const bool is_logic =
      a.type() == Value::Type::kBool && b.type() == Value::Type::kBool &&
      (op == Operator::kBitOr || op == Operator::kBitXor || op == Operator::kBitAnd);
  return is_logic ? Value::boolean(result.truthy()) : result;
}

Value calculate_integers(Operator op, int64_t a, int64_t b) {
  if (op == Operator::kDivide) return Value::real(quotient(a, b));
  if (op == Operator::kPower && b < 0) {
    return Value::real(float_power(static_cast<double>(a), static_cast<double>(b)));
  }
  return Value::integer(whole_result(op, a, b));
}

int64_t truncated(long double number) {
  if (!std::isfinite(number)) {
    fail(fmt::format("{} has no value as an integer", std::isnan(number) ? "nan" : "infinity"));
  }
  if (number < -0x1p63L || number >= 0x1p63L) fail_overflow();
  return static_cast<int64_t>(number);
}

}  // namespace muster::python
