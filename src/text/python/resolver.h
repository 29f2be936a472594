// The pass between parsing and evaluating.
#pragma once

#include "text/python/syntax.h"

namespace muster::python {

// Gives each variable of a comprehension or a lambda its slot, lists the names that are left for
// the scope, and builds constant lists, tuples and dicts once and for all. Throws TextError.
Syntax resolve(Node root);

}  // namespace muster::python
