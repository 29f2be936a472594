// Cuts source text into tokens. Each function throws TextError.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "text/python/failure.h"

namespace muster::python {

struct Token {
  enum class Kind { kWord, kNumber, kString, kSymbol, kEnd };

  Kind kind;
  std::string_view text;  // As in the source. For kEnd, what stopped the lexer.
  size_t offset;

  Place place() const { return {offset, text.size()}; }
};

// What ends an expression, outside of any bracket or string. The end of the source always does.
enum class Context {
  kWhole,
  kHole,   // "}}"
  kField,  // In an f-string: '}', '!', ':' or '='.
};

// The tokens from `offset` on, of which the last is a kEnd. Their brackets are balanced, unless the
// source ends first.
std::vector<Token> tokenize(std::string_view source, size_t offset, Context context);

struct StringLiteral {
  Place body;  // Between the quotes.
  bool raw = false;
  bool formatted = false;
};

StringLiteral dissect_string(const Token& token);

// Appends what the backslash at `offset` stands for, and gives the offset after the escape.
size_t decode_escape(std::string_view source, size_t offset, std::string& out);

}  // namespace muster::python
