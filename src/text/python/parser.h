// Python's grammar of expressions.
#pragma once

#include <span>
#include <string_view>

#include "text/python/lexer.h"
#include "text/python/syntax.h"

namespace muster::python {

// Parses all of `tokens`, which come from `source` and end in a kEnd. Calls are bound to their
// builtins and checked against them; names are left to resolve(). Throws TextError.
Node parse_tokens(std::string_view source, std::span<const Token> tokens);

}  // namespace muster::python
