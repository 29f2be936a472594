// Walks a resolved tree.
#pragma once

#include "text/python/budget.h"
#include "text/python/expression.h"
#include "text/python/syntax.h"

namespace muster::python {

// Throws TextError, at the innermost node that failed. Exceptions from `scope` pass through.
Value evaluate_syntax(const Syntax& syntax, const Scope& scope, Budget& budget);

}  // namespace muster::python
