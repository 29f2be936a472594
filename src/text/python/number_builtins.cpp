// The builtins that make numbers or work on them.
#include <algorithm>
#include <bit>
#include <cmath>

#include <fmt/core.h>

#include "base/strings.h"
#include "text/python/arithmetic.h"
#include "text/python/builtins.h"
#include "text/python/failure.h"
#include "text/python/format_spec.h"
#include "text/python/numerals.h"
#include "text/python/operators.h"

namespace muster::python {
namespace {

Value to_integer(const Call& call) {
  if (call.find(0) == nullptr) return Value::integer(0);
  if (!call[0].is_string() && !call.has(1)) {
    const Value& number = call.number(0);
    return Value::integer(number.is_integral() ? number.as_integer()
                                               : truncated(number.as_float()));
  }
  const int64_t base = call.has(1) ? call.integer(1) : 10;
  if (base < 0 || base == 1 || base > 36) fail("the base must be 0, or from 2 to 36");
  const std::string_view text = trim(call.string(0));
  if (const auto number = read_integer(text, static_cast<int>(base)))
    return Value::integer(*number);
  fail(fmt::format("{} is not an integer", excerpt(call[0])),
       read_float(text) ? "to drop the fraction, write int(float(x))" : "");
}

Value to_float(const Call& call) {
  if (call.find(0) == nullptr) return Value::real(0);
  if (!call[0].is_string()) return Value::real(call.number(0).as_float());
  if (const auto number = read_float(trim(call.string(0)))) return Value::real(*number);
  fail(fmt::format("{} is not a number", excerpt(call[0])));
}

Value absolute(const Call& call) {
  const Value& number = call.number(0);
  if (!number.is_integral()) return Value::real(std::abs(number.as_float()));
  return apply_prefix(number.as_integer() < 0 ? Operator::kSubtract : Operator::kAdd, number);
}

// To a multiple of 10 ** -digits. remainder() is exact, and sends a tie to the even multiple.
long double round_to_tens(long double number, int64_t digits) {
  return number - std::remainder(number, std::pow(10.0L, static_cast<long double>(-digits)));
}

Value rounded(const Call& call) {
  constexpr int64_t kMostDigits = 330;  // No float has a digit this far from the point.
  const Value& number = call.number(0);
  const int64_t digits = call.has(1) ? std::clamp(call.integer(1), -kMostDigits, kMostDigits) : 0;
  call.budget().spend(4 + std::abs(digits));
  if (number.is_integral()) {
    const int64_t whole = number.as_integer();
    return Value::integer(digits >= 0 ? whole : truncated(round_to_tens(whole, digits)));
  }
  const double real = number.as_float();
  if (!call.has(1)) return Value::integer(truncated(std::nearbyint(real)));
  if (!std::isfinite(real) || (digits >= 0 && real == std::trunc(real))) return Value::real(real);
  if (digits >= 0) return Value::real(parse_number(fixed_digits(real, digits)).value_or(real));
  return Value::real(std::copysign(static_cast<double>(round_to_tens(real, digits)), real));
}

Value to_whole(const Call& call, double (*direction)(double)) {
  const Value& number = call.number(0);
  if (number.is_integral()) return Value::integer(number.as_integer());
  return Value::integer(truncated(direction(number.as_float())));
}

Value power(const Call& call) {
  return calculate(Operator::kPower, call.number(0), call.number(1), call.budget());
}

Value quotient_and_remainder(const Call& call) {
  const Value& a = call.number(0);
  const Value& b = call.number(1);
  return Value::tuple({calculate(Operator::kFloorDivide, a, b, call.budget()),
                       calculate(Operator::kModulo, a, b, call.budget())});
}

[[noreturn]] void fail_undefined(const Call& call, const Value& argument) {
  fail(fmt::format("{}() is not defined for {}", call.name(), argument.repr()));
}

double positive(const Call& call, size_t index) {
  if (call.number(index).as_float() <= 0) fail_undefined(call, call[index]);
  return call[index].as_float();
}

Value square_root(const Call& call) {
  if (call.number(0).as_float() < 0) fail_undefined(call, call[0]);
  return Value::real(std::sqrt(call[0].as_float()));
}

Value logarithm(const Call& call) {
  const double natural = std::log(positive(call, 0));
  if (!call.has(1)) return Value::real(natural);
  if (positive(call, 1) == 1) fail("a logarithm cannot have the base 1");
  return Value::real(natural / std::log(call[1].as_float()));
}

Value exponential(const Call& call) {
  const double exponent = call.number(0).as_float();
  const double result = std::exp(exponent);
  if (std::isinf(result) && std::isfinite(exponent)) fail("the result is too large for a float");
  return Value::real(result);
}

Value bit_length(const Call& call) {
  const int64_t number = call.integer(0);
  const auto bits = static_cast<uint64_t>(number);
  return Value::integer(static_cast<int64_t>(std::bit_width(number < 0 ? -bits : bits)));
}

}  // namespace

std::vector<Builtin> number_builtins() {
  return {
      {"bool(x=False)", [](const Call& call) { return Value::boolean(call[0].truthy()); }},
      {"int(x=0, base=10)", to_integer},
      {"float(x=0.0)", to_float},
      {"abs(x)", absolute},
      {"round(number, ndigits=None)", rounded},
      {"floor(x)", [](const Call& call) { return to_whole(call, std::floor); }},
      {"ceil(x)", [](const Call& call) { return to_whole(call, std::ceil); }},
      {"pow(base, exp)", power},
      {"divmod(a, b)", quotient_and_remainder},
      {"sqrt(x)", square_root},
      {"exp(x)", exponential},
      {"log(x, base=e)", logarithm},
      {"log2(x)", [](const Call& call) { return Value::real(std::log2(positive(call, 0))); }},
      {"log10(x)", [](const Call& call) { return Value::real(std::log10(positive(call, 0))); }},
      {"bit_length(self)", bit_length},
  };
}

}  // namespace muster::python
