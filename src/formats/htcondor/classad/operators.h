// The operators that need all of their operands.
#pragma once

#include <string_view>

#include "formats/htcondor/classad/value.h"

namespace muster::classad {

Value apply_unary(std::string_view op, const Value& operand);
Value apply_binary(std::string_view op, const Value& left, const Value& right);

}  // namespace muster::classad
