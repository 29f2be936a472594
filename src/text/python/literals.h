// Turns number and string tokens into nodes. Each function throws TextError.
#pragma once

#include <string_view>

#include "text/python/lexer.h"
#include "text/python/syntax.h"
#include "text/python/token_reader.h"

namespace muster::python {

Node parse_number_literal(const Token& token);

// Takes a run of neighbouring strings. Gives one constant, or a kFString if there are fields.
Node parse_string_literals(std::string_view source, TokenReader& tokens);

}  // namespace muster::python
