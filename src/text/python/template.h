// Text with `{{ expression }}` holes.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "text/python/expression.h"
#include "text/python/value.h"

namespace muster::python {

// Every offset, in a part, a reference or a TextError, counts from the start of the whole text.
class Template {
 public:
  struct Part {
    std::string text;                      // Literal text, or a hole's source with its braces.
    std::optional<Expression> expression;  // Empty for literal text.
    bool raw = false;  // The hole is exactly `raw(...)`, and `expression` is the argument.
    size_t offset = 0;
  };

  Template() = default;  // The empty text.

  // Throws TextError.
  static Template parse(std::string_view text);

  // No part is empty, and no two literal parts are neighbours.
  const std::vector<Part>& parts() const { return parts_; }
  bool is_constant() const;  // True if there are no holes.
  std::vector<Reference> references() const;

  // The value itself if the text is exactly one hole, and otherwise the rendered string.
  // Throws TextError.
  Value evaluate(const Scope& scope) const;

  // Fills each hole with its value's text(). Throws TextError, also for a list or a tuple.
  std::string render(const Scope& scope) const;

 private:
  std::vector<Part> parts_;
};

}  // namespace muster::python
