// Operators on two numbers, with Python's rounding and signs. Each function throws Failure.
#pragma once

#include <cstdint>

#include "text/python/budget.h"
#include "text/python/operators.h"
#include "text/python/value.h"

namespace muster::python {

Value calculate_numbers(Operator op, const Value& a, const Value& b, Budget& budget);
Value calculate_integers(Operator op, int64_t a, int64_t b);

// Drops the fraction.
int64_t truncated(long double number);

}  // namespace muster::python
