// Python's operators. Each function throws Failure.
#pragma once

#include <string_view>

#include "text/python/budget.h"
#include "text/python/value.h"

namespace muster::python {

enum class Operator {
  kOr,
  kAnd,
  kNot,
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kIn,
  kNotIn,
  kIs,
  kIsNot,
  kBitOr,
  kBitXor,
  kBitAnd,
  kShiftLeft,
  kShiftRight,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kFloorDivide,
  kModulo,
  kInvert,
  kPower,
};

// As the user writes it: "//", "not in".
std::string_view symbol_of(Operator op);

// For kNot, kInvert, and the signs kAdd and kSubtract.
Value apply_prefix(Operator op, const Value& operand);

// For kEqual to kIsNot.
bool compare(Operator op, const Value& a, const Value& b, Budget& budget);

// For kBitOr to kModulo, and kPower.
Value calculate(Operator op, const Value& a, const Value& b, Budget& budget);

}  // namespace muster::python
